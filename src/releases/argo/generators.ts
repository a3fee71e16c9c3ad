import path from 'node:path';
import { InputError } from '../../base/errors.js';
import {
  asList,
  asMap,
  asMaps,
  asText,
  getIn,
  isMap,
  lastKey,
  mergeValues,
  walk,
  type Json,
  type JsonMap,
} from '../../base/json.js';
import { readYaml } from '../../base/yaml.js';
import type { ReaderContext } from '../context.js';
import { documentsIn, type ClusterObject } from '../objects.js';
import { below, traceText, wholeFile, type SiteTrace, type Variable } from '../sites.js';
import { fixedPartOf, looseMatcher, pathsBelow, pathsMatching, resolveIn } from '../tree.js';
import { declaredClusters, IN_CLUSTER } from './destinations.js';
import { gitSourceOf, withoutZeros } from './source.js';
import { flattened, type Fill } from './templates.js';

/** The parameters of one Application. */
export interface Parameters {
  values: JsonMap;
  variables: Variable[];
  /** The element or file that yields it. */
  trace?: SiteTrace;
}

interface Generating {
  context: ReaderContext;
  set: ClusterObject;
  fill: Fill;
  isGoTemplate: boolean;
  /** The objects read so far, among which are the Secrets of clusters. */
  objects: ClusterObject[];
}

export const PIPE_APPLICATIONS =
  '\nTo check those that the cluster has: kubectl get applications -A -o yaml | helm lint-dns --releases -';

const normalized = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^a-z\d.-]/g, '-')
    .replace(/^[-.]+|[-.]+$/g, '');

function written(values: JsonMap, trace: SiteTrace): Parameters {
  const variables: Variable[] = [];
  walk(values, (value, reused) => {
    const at = [...reused];
    if (typeof value === 'string') variables.push({ name: lastKey(at), value, site: () => trace(at) });
  });
  return { values, variables, trace };
}

const joined = (under: Parameters, over: Parameters): Parameters => ({
  values: mergeValues(under.values, over.values),
  variables: [...over.variables, ...under.variables],
  trace: under.trace ?? over.trace,
});

function pathParameters({ isGoTemplate }: Generating, git: JsonMap, folder: string, filename?: string): Parameters {
  const basename = path.posix.basename(folder);
  const names = {
    basename,
    basenameNormalized: normalized(basename),
    filename,
    filenameNormalized: filename && normalized(filename),
  };
  const segments = folder.split('/');
  const values: JsonMap = isGoTemplate
    ? { path: { ...names, path: folder, segments } }
    : Object.fromEntries([
        ['path', folder],
        ...Object.entries(names).map(([key, value]) => [`path.${key}`, value]),
        ...segments.map((segment, index) => [`path[${index}]`, segment]),
      ]);
  return { values: git.pathParamPrefix ? { [asText(git.pathParamPrefix)]: values } : values, variables: [] };
}

async function fromGit(generating: Generating, git: JsonMap): Promise<Parameters[]> {
  const isFolders = asMaps(git.directories).length > 0;
  const entries = asMaps(isFolders ? git.directories : git.files);
  const patterns = (isExcluded: boolean): string[] =>
    entries.filter(({ exclude }) => (exclude === true) === isExcluded).map((entry) => resolveIn('.', asText(entry.path)));
  const tree = await generating.context.repositories.treeOf(
    gitSourceOf(git),
    fixedPartOf(patterns(false)[0] ?? '.'),
    generating.set,
  );
  // For folders a star, even a double one, is one level. For files Argo CD asks git, to which a star crosses folders.
  const matching = (pattern: string): string[] => {
    if (isFolders) return pathsMatching(tree, pattern.replace(/\*+/g, '*').replace(/[{}]/g, '\\$&'));
    const fixed = fixedPartOf(pattern);
    const candidates = tree.kindOf(fixed) === 'folder' ? pathsBelow(tree, fixed) : [fixed];
    return fixed === pattern ? candidates : candidates.filter(looseMatcher(pattern));
  };
  const excluded = new Set(patterns(true).flatMap(matching));
  const chosen = [...new Set(patterns(false).flatMap(matching))]
    .filter((inside) => !excluded.has(inside) && tree.kindOf(inside) === (isFolders ? 'folder' : 'file'))
    .sort();
  if (isFolders)
    return chosen.filter((folder) => !/(?:^|\/)\./.test(folder)).map((folder) => pathParameters(generating, git, folder));
  return chosen.flatMap((inside) => {
    const file = tree.read(inside);
    const content = documentsIn(file).find((document) => document !== null) ?? {};
    const trace = traceText(content, () => wholeFile(file));
    const place = pathParameters(generating, git, path.posix.dirname(inside), path.posix.basename(inside));
    const items = Array.isArray(content)
      ? content.map((item, index) => written(asMap(item), below(trace, index)))
      : [written(asMap(content), trace)];
    return items.map((item) => joined(item, place));
  });
}

function selects(selector: JsonMap, labelOf: (key: string) => Json | undefined): boolean {
  const equalities = Object.entries(asMap(selector.matchLabels)).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value ?? ''],
  }));
  return [...equalities, ...asMaps(selector.matchExpressions)].every(({ key, operator, values }) => {
    const label = labelOf(asText(key));
    const holds = label !== undefined && (/Exist/.test(asText(operator)) || asList(values).map(String).includes(String(label)));
    return holds !== /Not/.test(asText(operator));
  });
}

/** The clusters whose Secrets are in git, and the one that Argo CD runs in. */
function fromClusters({ objects }: Generating, { selector }: JsonMap): Parameters[] {
  const declared = declaredClusters(objects);
  const isSelective = Object.keys(withoutZeros(asMap(selector))).length > 0;
  const local =
    isSelective || declared.some(({ server }) => server === IN_CLUSTER.server)
      ? []
      : [{ ...IN_CLUSTER, project: '', metadata: { labels: {}, annotations: {} } }];
  if (isSelective && !declared.length)
    throw new InputError(`Its clusters generator selects among clusters that only Argo CD knows.${PIPE_APPLICATIONS}`);
  return [
    ...local,
    ...declared.filter((cluster) => selects(asMap(selector), (key) => getIn(cluster, ['metadata', 'labels', key]))),
  ].map((cluster) => ({ values: { ...cluster, nameNormalized: normalized(asText(cluster.name)) }, variables: [] }));
}

const parameterAt = ({ values }: Parameters, key: string): Json | undefined => values[key] ?? flattened(values).get(key);

async function fromMatrix(generating: Generating, matrix: JsonMap, trace: SiteTrace): Promise<Parameters[]> {
  const [first = {}, second = {}] = asMaps(matrix.generators);
  const rows = await generate(generating, first, below(trace, 'generators', 0));
  // The second generator may use the parameters of the first, but its own `values` wait for its own.
  const [kind = ''] = Object.keys(second).filter((key) => key !== 'selector');
  const { values, ...rest } = asMap(second[kind]);
  const filled = await generating.fill(
    { ...second, [kind]: rest },
    rows.map((row) => row.values),
  );
  const crossed = rows.map(async (row, index) => {
    const generator = mergeValues(asMap(filled[index]), { [kind]: { values } });
    const columns = await generate(generating, generator, below(trace, 'generators', 1), row.values);
    return columns.map((column) => joined(column, row));
  });
  return (await Promise.all(crossed)).flat();
}

async function fromMerge(generating: Generating, merge: JsonMap, trace: SiteTrace): Promise<Parameters[]> {
  const [base = [], ...others] = await Promise.all(
    asMaps(merge.generators).map((generator, index) => generate(generating, generator, below(trace, 'generators', index))),
  );
  const keyOf = (row: Parameters): string => JSON.stringify(asList(merge.mergeKeys).map((key) => parameterAt(row, asText(key))));
  return base.map((row) =>
    others
      .flat()
      .filter((other) => keyOf(other) === keyOf(row))
      .reduce(joined, row),
  );
}

function fromList(list: JsonMap, trace: SiteTrace): Parameters[] {
  const inText = asMaps(readYaml(asText(list.elementsYaml))?.[0]).map((element) =>
    written(element, () => trace(['elementsYaml'])),
  );
  return [...asMaps(list.elements).map((element, index) => written(element, below(trace, 'elements', index))), ...inText];
}

/** The parameters that one generator of an ApplicationSet yields. `outer` are those of a matrix around it. */
export async function generate(
  generating: Generating,
  generator: JsonMap,
  trace: SiteTrace,
  outer: JsonMap = {},
): Promise<Parameters[]> {
  const readers: Record<string, (settings: JsonMap, trace: SiteTrace) => Parameters[] | Promise<Parameters[]>> = {
    list: fromList,
    git: (git) => fromGit(generating, git),
    clusters: (clusters) => fromClusters(generating, clusters),
    matrix: (matrix, inner) => fromMatrix(generating, matrix, inner),
    merge: (merge, inner) => fromMerge(generating, merge, inner),
  };
  const [kind = 'empty'] = Object.keys(generator).filter((key) => key !== 'selector');
  const read = Object.hasOwn(readers, kind) ? readers[kind] : undefined;
  if (!read)
    throw new InputError(`Its ${kind} generator asks a service, so its Applications are not known from git.${PIPE_APPLICATIONS}`);
  const settings = asMap(generator[kind]);
  let rows = await read(settings, below(trace, kind));
  if (isMap(settings.values)) {
    const filled = await generating.fill(
      settings.values,
      rows.map((row) => mergeValues(outer, row.values)),
    );
    rows = rows.map((row, index) => joined(row, { ...written({ values: filled[index] }, below(trace, kind)), trace: undefined }));
  }
  if (settings.flatList === true) rows = [{ values: { clusters: rows.map(({ values }) => values) }, variables: [] }];
  return rows.filter((row) => selects(asMap(generator.selector), (key) => parameterAt(row, key)));
}
