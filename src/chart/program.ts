import { lazy } from '../base/collections.js';
import { asText, getIn, startsWith, type JsonMap, type Path } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import { builtin, fieldOf } from '../template/access.js';
import { contentOf } from '../template/bundled-files.js';
import { Expander, type Encounter } from '../template/expand.js';
import { call, choice, constant, EMPTY, keysIn, valueAt, type Expr, type Scope, type Source } from '../template/expression.js';
import { buildLibrary, inHelmsOrder } from '../template/library.js';
import type { Guard } from '../template/predict.js';
import type { SourceReach } from '../template/source-reach.js';
import { ValueKey } from '../template/value-key.js';
import type { Helm } from '../tools/helm.js';
import { allCharts, isLibrary, type Chart, type LoadedChart } from './chart.js';
import { crdsWithNames } from './crds.js';
import { localGlobals, defaultValues } from './values-defaults.js';
import { allInstances, instantiate, type Instance } from './instances.js';
import { Markers, mayHoldMarker } from './markers.js';

/** A template file that Helm renders, or a file of crds/ that it prints as it is. */
export interface Entry {
  /** As in Helm's `# Source:` lines. */
  name: string;
  instance: Instance;
  file: TextFile;
  /** Empty while the subchart is switched off. */
  output: Expr;
  isNotes: boolean;
}

type TemplateFile = Pick<Entry, 'name' | 'instance' | 'file'>;

/** A chart with its templates as expressions over its values. Every literal in it is marked. */
export interface Program {
  loaded: LoadedChart;
  markers: Markers;
  root: Instance;
  instances: Instance[];
  /** What keeps each instance switched on. */
  switches: Map<Instance, Guard[]>;
  defaults: JsonMap;
  keys: ValueKey;
  entries: Map<string, Entry>;
  /** By the name that a Source has in `file`. */
  files: Map<string, TextFile>;
  owners: Map<TextFile, Chart>;
  encounters: Encounter[];
  reach: SourceReach;
  /** False if the templates were too large to follow to the end. */
  isComplete: boolean;
}

export async function buildProgram(helm: Helm, loaded: LoadedChart): Promise<Program> {
  const markers = new Markers();
  const root = await instantiate(helm, markers, loaded.top);
  const instances = allInstances(root);
  const defaults = defaultValues(root);
  const keys = new ValueKey();
  const sourceOf = (file: TextFile): Source => ({ file: file.name, text: markers.mark(file).toString() });
  const templates = instances.flatMap((instance) =>
    templatesOf(instance.chart).map(([inside, file]) => ({ name: instance.source + inside, instance, file })),
  );
  const expander = new Expander(
    buildLibrary(new Map(templates.map(({ name, file }) => [name, sourceOf(file)]))),
    defaults,
    mayHoldMarker,
  );

  const contexts = contextsOf(root, keys, sourceOf);
  const outputs = new Map<TemplateFile, Expr>();
  for (const template of templates.toSorted((a, b) => inHelmsOrder(a.name, b.name))) {
    const { name, instance } = template;
    const context = contexts.get(instance);
    if (context && !isLibrary(instance.chart) && !/\/_[^/]*$/.test(name))
      outputs.set(template, expander.file(name, builtin(context.scope, ''), context.enabled));
  }
  const entries = new Map<string, Entry>();
  for (const template of templates) {
    const output = outputs.get(template);
    if (output) entries.set(template.name, { ...template, output, isNotes: template.name.endsWith('NOTES.txt') });
  }

  for (const [instance, { enabled }] of contexts) {
    for (const [inside, file] of crdsWithNames(instance.chart)) {
      const name = instance.source + inside;
      entries.set(name, { name, instance, file, output: choice(enabled, contentOf(sourceOf(file)), EMPTY), isNotes: false });
    }
  }

  const owners = new Map(
    allCharts(loaded.top).flatMap((chart) => [...chart.files.values()].map((file): [TextFile, Chart] => [file, chart])),
  );
  const files = new Map([...owners.keys()].map((file) => [file.name, file]));
  const switches = new Map([...contexts].map(([instance, { enabled }]) => [instance, [{ test: enabled, holds: true }]]));
  return {
    loaded,
    markers,
    root,
    instances,
    switches,
    defaults,
    keys,
    entries,
    files,
    owners,
    encounters: expander.encounters,
    reach: expander.reach,
    isComplete: expander.isComplete,
  };
}

/** The innermost chart whose values hold `path`. */
export function instanceAt({ root, instances }: Program, path: Path): Instance {
  return instances.findLast(({ prefix }) => prefix.length < path.length && startsWith(path, prefix)) ?? root;
}

function templatesOf(chart: Chart): [string, TextFile][] {
  return [...chart.files].filter(([inside]) => inside.startsWith('templates/'));
}

/** The root object of each instance, and what keeps it and those above it switched on. */
function contextsOf(
  root: Instance,
  keys: ValueKey,
  sourceOf: (file: TextFile) => Source,
): Map<Instance, { scope: Scope; enabled: Expr }> {
  const contexts = new Map<Instance, { scope: Scope; enabled: Expr }>();
  const local = localGlobals(root);
  const prepare = (instance: Instance, enabledAbove: Expr, parent?: Instance): Scope => {
    const ownSwitch = enabledExpr(instance, keys, parent);
    const enabled = choice(enabledAbove, ownSwitch, constant(false));
    const own = scopeOf(instance, keys, local, sourceOf);
    const subcharts = new Map(instance.children.map((child) => [child.name, prepare(child, enabled, instance)]));
    const scope = { ...own, subcharts, enabled: ownSwitch };
    contexts.set(instance, { scope, enabled });
    return scope;
  };
  prepare(root, constant(true));
  return contexts;
}

function scopeOf(
  { chart, name, prefix, source }: Instance,
  keys: ValueKey,
  local: JsonMap,
  sourceOf: (file: TextFile) => Source,
): Omit<Scope, 'subcharts' | 'enabled'> {
  const values = keys.at(prefix);
  values.isChartRoot = true;
  if (prefix.length && Object.keys(local).length)
    values.globals = call('globals', valueAt(keys.child('global')), valueAt(values.child('global')), constant(local));
  const bundled = (): [string, TextFile][] =>
    [...chart.files].filter(([inside]) => !/^(?:templates\/|(?:Chart|values)\.yaml$|values\.schema\.json$)/.test(inside));
  return {
    values,
    constants: {
      Chart: { Name: name, Version: asText(chart.metadata.version), AppVersion: asText(chart.metadata.appVersion) },
      Template: { BasePath: `${source}templates` },
    },
    files: lazy(() => new Map(bundled().map(([inside, file]) => [inside, lazy(() => sourceOf(file))]))),
  };
}

/** The first condition that is a boolean decides; failing that, the tags. */
function enabledExpr({ conditions, tags }: Instance, keys: ValueKey, parent?: Instance): Expr {
  const switchAt = (from: ValueKey, path: Path): Expr => {
    const value = path.reduce((map, step) => fieldOf(map, step), valueAt(from));
    for (const key of keysIn(value)) key.uses.add('tested');
    return value;
  };
  const isBoolean = (value: Expr): Expr => call('kindIs', constant('bool'), value);
  const firstBoolean = (values: Expr[], otherwise: Expr): Expr =>
    values.reduceRight((rest, value) => choice(isBoolean(value), value, rest), otherwise);
  // The top chart's tags win over those of a subchart that has dependencies of its own.
  const tagAt = (tag: string): Expr => {
    const own = parent?.prefix.length ? getIn(parent.values, ['tags', tag]) : undefined;
    const top = switchAt(keys, ['tags', tag]);
    return own === undefined ? top : firstBoolean([top], constant(own));
  };
  const switches = tags.map(tagAt);
  const noneIsFalse = switches.reduce((rest, tag) => choice(isBoolean(tag), constant(false), rest), constant(true));
  const byTags = switches.reduceRight((rest, tag) => choice(tag, tag, rest), noneIsFalse);
  return firstBoolean(
    conditions.map((path) => switchAt(keys.at(parent?.prefix ?? []), path)),
    byTags,
  );
}
