import path from 'node:path';
import { InputError } from '../base/errors.js';
import { asList, asMap, asMaps, asText, getIn, isMap, mapStrings, type Json, type JsonMap } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { capabilitiesIn, localChart, ociChart, repositoryChart } from './charts.js';
import { setLayer } from './layers.js';
import { attempt, found, together, tracedDocuments, type Found } from './objects.js';
import { newRelease, UNKNOWN, type ChartSource, type Release } from './release.js';
import { below, moved, outlineOf, traceIn, wholeFile, type Entry, type Site, type Trace } from './sites.js';
import { resolveIn, type Checkout } from './tree.js';

/** One document of `helmfile build`. */
interface State {
  body: JsonMap;
  trace: Trace;
  /** The helmfile that it was built from, and its folder, as paths in the checkout. */
  file?: string;
  folder: string;
}

export const isHelmfileState = (body: JsonMap): boolean => !body.kind && typeof body.filepath === 'string';

function chartOf(checkout: Checkout, { body, folder }: State, entry: JsonMap): ChartSource {
  const [chart, version] = [asText(entry.chart), asText(entry.version)];
  if (chart.startsWith('oci://')) return ociChart(chart, version);
  const [prefix, ...rest] = chart.split('/');
  const repository = asMaps(body.repositories).find(({ name }) => name === prefix);
  if (repository && rest.length) {
    const source = repositoryChart(asText(repository.url), rest.join('/'), version);
    return source.kind === 'remote' ? { ...source, plainHttp: repository.plainHttp === true } : source;
  }
  const inside = path.isAbsolute(chart) ? resolveIn('.', checkout.inside(chart)) : resolveIn(folder, chart);
  if (checkout.kindOf(inside) || /^[./]/.test(chart)) return localChart(checkout, inside);
  return { kind: 'unknown', name: path.posix.basename(chart), version, reason: `No entry of repositories is named ${prefix}.` };
}

/** The release's entry in its helmfile, and the values there and in the files that it names, as far as templates leave them readable. */
function writtenIn(
  checkout: Checkout,
  { file, folder }: State,
  release: JsonMap,
): { site?: Site; entry: Entry[]; values: Entry[] } {
  const candidates = (file ? outlineOf(wholeFile(checkout.read(file))) : []).flatMap((entries) =>
    entries
      .filter(({ path: at, text }) => at.length === 3 && at[0] === 'releases' && at[2] === 'name' && text === release.name)
      .map(({ path: at }) => moved(entries, at.slice(0, 2))),
  );
  const isInNamespace = (entries: Entry[]): boolean =>
    entries.some(({ path: at, text }) => at[0] === 'namespace' && text === release.namespace);
  const entry = candidates.find(isInNamespace) ?? candidates[0] ?? [];
  const values = entry
    .filter(({ path: at }) => at.length === 2 && at[0] === 'values')
    .flatMap(({ path: at, text }) => {
      if (text === undefined) return moved(entry, at);
      const inside = path.posix.join(folder, text);
      return !inside.startsWith('..') && checkout.kindOf(inside) === 'file'
        ? outlineOf(wholeFile(checkout.read(inside))).flat()
        : [];
    });
  return { site: entry[0]?.site, entry, values };
}

/** What Helmfile looks up when it installs is not known here. */
const withoutLookups = (value: Json): Json =>
  mapStrings(value, (text) => (/^(?:secret)?ref\+\w+:\/\//.test(text) ? UNKNOWN : text));

function releaseOf(checkout: Checkout, state: State, entry: JsonMap, built: Trace): Release {
  const written = writtenIn(checkout, state, entry);
  const site = written.site ?? built([]);
  const patches = [
    ...asMaps(entry.strategicMergePatches).map((patch) => ({
      target: { kind: patch.kind, name: asMap(patch.metadata).name },
      patch,
    })),
    ...asMaps(entry.jsonPatches).map(({ target, patch }) => ({ target, patch })),
  ].map(({ target, patch }) => ({ target, patch: JSON.stringify(patch) }));
  const release = newRelease({
    name: asText(entry.name),
    namespace: asText(entry.namespace) || asText(state.body.namespace) || 'default',
    cluster: asText(entry.kubeContext),
    site,
    valuesKey: 'values',
    chart: chartOf(checkout, state, entry),
    ...capabilitiesIn({ ...state.body, ...entry }),
    skipsSchema: entry.skipSchemaValidation === true,
    postRenderers: patches.length ? [{ patches }] : [],
    unknowns: asList(entry.secrets).length ? ['its secrets files'] : [],
  });
  const { layers, gaps } = release;
  for (const [index, item] of asList(entry.values).entries()) {
    if (!isMap(item)) {
      gaps.push(`The values of ${asText(item)} are not in the input. Pass --embed-values to "helmfile build".`);
      continue;
    }
    const values = asMap(withoutLookups(item));
    const trace = written.site
      ? traceIn(
          values,
          () => site,
          () => [],
          () => written.values,
        )
      : below(built, 'values', index);
    layers.push({ values, trace });
  }
  const trace = written.site
    ? traceIn(
        entry,
        () => site,
        () => written.entry,
      )
    : built;
  for (const [key, flag] of [
    ['set', '--set'],
    ['setString', '--set-string'],
  ] as const) {
    for (const [index, { name, value, values, file }] of asMaps(entry[key]).entries()) {
      const escaped = (item: Json | undefined): string => String(withoutLookups(item ?? '')).replace(/[,{}]/g, '\\$&');
      const source = file ? checkout.read(resolveIn(state.folder, asText(file))) : undefined;
      const text = source ? textOf(source) : values ? `{${asList(values).map(escaped).join(',')}}` : escaped(value);
      const where = (): Site => (source ? wholeFile(source) : trace([key, index, values ? 'values' : 'value']));
      layers.push(setLayer(layers, source ? '--set-literal' : flag, `${asText(name)}=${text}`, where));
    }
  }
  if (entry.postRenderer || getIn(state.body, ['helmDefaults', 'postRenderer']) || asList(entry.transformers).length)
    release.unknowns.push('what its postRenderer or transformers change');
  return release;
}

function isInstalled({ body }: State, { installed, condition }: JsonMap): boolean {
  return installed !== false && (!condition || getIn(body.renderedvalues, asText(condition).split('.')) === true);
}

/** The releases in the output of `helmfile build --embed-values`. */
export async function readHelmfile(checkout: Checkout, output: TextFile): Promise<Found> {
  // `filepath` starts at the helmfile's own folder; only the comment above it has the whole path.
  const sources = [...textOf(output).matchAll(/^# {2}Source: (.*)/gm)].map(([, source = '']) => source);
  const documents = tracedDocuments(output).filter(({ body }) => isHelmfileState(body));
  const read = documents.flatMap(({ body, trace }, position) => {
    const places = [sources.length === documents.length ? sources[position] : undefined, asText(body.filepath)].flatMap(
      (name) => {
        const inside = name && checkout.inside(name);
        return inside && !inside.startsWith('..') && !path.isAbsolute(inside) ? [inside] : [];
      },
    );
    const file = places.find((inside) => checkout.kindOf(inside) === 'file');
    const state = { body, trace, file, folder: path.posix.dirname(file ?? places[0] ?? checkout.inside('helmfile.yaml')) };
    return asMaps(body.releases).map((entry, index) =>
      attempt(
        () => ({
          subject: `Release ${asText(entry.name)}`,
          site: trace(['releases', index]),
          namespace: asText(entry.namespace),
        }),
        () => {
          if (!entry.name || !entry.chart) throw new InputError('It needs a name and a chart.');
          return found({
            releases: isInstalled(state, entry) ? [releaseOf(checkout, state, entry, below(trace, 'releases', index))] : [],
          });
        },
      ),
    );
  });
  return together(await Promise.all(read));
}
