import { asList, asMap, asMaps, asText, type JsonMap, type Path } from '../../base/json.js';
import { textOf, type TextFile } from '../../base/text-file.js';
import { documentsIn } from '../../sourcemap/sketched-documents.js';
import { kindOf, nameOf } from '../objects.js';
import { moved, outlineOf, traceIn, wholeFile, type OutlineEntry, type ValueSite, type SiteTrace } from '../sites.js';
import { resolveIn, type Tree } from '../tree.js';
import { generatorFile, writtenPatches, type KustomizeLayer } from './stage.js';

const textAt = (entries: OutlineEntry[], ...at: Path): string =>
  entries.find(({ path }) => path.length === at.length && at.every((step, index) => step === path[index]))?.text ?? '';

/** Those with the longest name that is part of `name`, to which kustomize may have added a prefix, a suffix or a hash. */
function named<T>(candidates: T[], name: string, written: (candidate: T) => string): T[] {
  const fitting = candidates.filter((candidate) => name.includes(written(candidate)));
  const longest = Math.max(...fitting.map((candidate) => written(candidate).length));
  return fitting.filter((candidate) => written(candidate).length === longest);
}

function documentEntries(file: TextFile, body: JsonMap): OutlineEntry[] {
  const documents = outlineOf(wholeFile(file), 'kustomize').flatMap((entries) => {
    if (!textAt(entries, 'kind').endsWith('List')) return [entries];
    return entries.filter(({ path }) => path.length === 2 && path[0] === 'items').map(({ path }) => moved(entries, path));
  });
  const alike = documents.filter((entries) => textAt(entries, 'kind') === body.kind);
  const fitting = named(alike, nameOf({ body }), (entries) => textAt(entries, 'metadata', 'name'));
  const namespace = asText(asMap(body.metadata).namespace);
  return fitting.find((entries) => textAt(entries, 'metadata', 'namespace') === namespace) ?? fitting[0] ?? alike[0] ?? [];
}

/** The one document that speaks of this kind. Most releases are asked for nothing else, and need no outline. */
function onlyDocumentOf(file: TextFile, kind: string): ValueSite | undefined {
  const [only, ...others] = documentsIn(textOf(file), /^---/gm).filter(({ text }) => text.includes(kind));
  if (!only || others.length || !only.text.split(/\r?\n/).includes(`kind: ${kind}`)) return undefined;
  const start = only.start + only.text.search(/^[^\s#%-]/m);
  return { file, offset: start, start, end: only.end };
}

function generatedEntries(tree: Tree, layers: KustomizeLayer[], body: JsonMap): OutlineEntry[] {
  const key = { ConfigMap: 'configMapGenerator', Secret: 'secretGenerator' }[kindOf({ body })];
  const generators = layers.flatMap((layer) =>
    key ? asMaps(layer.body[key]).map((generator, index) => ({ layer, generator, at: [key, index] })) : [],
  );
  return named(generators, nameOf({ body }), ({ generator }) => asText(generator.name)).flatMap(({ layer, generator, at }) => {
    const read = (reference: string): TextFile => tree.read(resolveIn(layer.folder, reference));
    const files = asList(generator.files).map((item): OutlineEntry => {
      const [name, reference] = generatorFile(asText(item));
      return { path: ['data', name], site: wholeFile(read(reference)), text: textOf(read(reference)) };
    });
    const setting = (line: string, site: ValueSite): OutlineEntry => {
      const [name, text] = generatorFile(line);
      return { path: ['data', name], site, text };
    };
    const literals = asList(generator.literals).map((item, index) =>
      setting(asText(item), layer.trace([...at, 'literals', index])),
    );
    const envs = asList(generator.envs).flatMap((reference) => {
      const file = read(asText(reference));
      return [...textOf(file).matchAll(/[\w.-]+=.*/g)].map(({ 0: line, index }) =>
        setting(line, { file, offset: index, start: index, end: index + line.length }),
      );
    });
    return [{ path: [], site: layer.trace(at) }, ...envs, ...literals, ...files];
  });
}

/** The values of a JSON patch, under the paths that they are written to. */
function operationEntries(entries: OutlineEntry[]): OutlineEntry[] {
  return entries
    .filter(({ path }) => path.length === 2 && path[1] === 'path')
    .flatMap(({ path: [index = 0], text = '' }) => {
      const steps = text.split('/').slice(1);
      const to = steps.map((step) =>
        /^(?:\d+|-)$/.test(step) ? Number(step) || 0 : step.replaceAll('~1', '/').replaceAll('~0', '~'),
      );
      return moved(entries, [index, 'value'], to);
    });
}

function patchEntries(tree: Tree, layer: KustomizeLayer, body: JsonMap): OutlineEntry[] {
  // A target's kind and name are patterns. One that is more than a word may match.
  const mayBe = (pattern: string, actual: string): boolean => !/^[\w-]+$/.test(pattern) || actual.includes(pattern);
  return writtenPatches(tree, layer).flatMap(({ at, target, file }) =>
    outlineOf(file ? wholeFile(file) : layer.trace(at)).flatMap((entries) => {
      const kind = target ? asText(target.kind) : textAt(entries, 'kind');
      const name = target ? asText(target.name) : textAt(entries, 'metadata', 'name');
      if (!mayBe(kind, kindOf({ body })) || !mayBe(name, nameOf({ body }))) return [];
      return typeof entries[1]?.path[0] === 'number' ? operationEntries(entries) : entries;
    }),
  );
}

/** Traces a built resource to its `file`, or else its generator, and to the patches of `layers`. */
export function traceBuilt(
  tree: Tree,
  layers: KustomizeLayer[],
  body: JsonMap,
  file: string | undefined,
  fallback: () => ValueSite,
): SiteTrace {
  const trace = traceIn(
    body,
    fallback,
    () => (file ? documentEntries(tree.read(file), body) : generatedEntries(tree, layers, body)),
    () => [...(file ? generatedEntries(tree, layers, body) : []), ...layers.flatMap((layer) => patchEntries(tree, layer, body))],
  );
  return (path) => (file && !path.length ? onlyDocumentOf(tree.read(file), kindOf({ body })) : undefined) ?? trace(path);
}
