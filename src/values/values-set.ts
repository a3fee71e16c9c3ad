import { asText, mergeValues, type JsonMap } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import { allowsVersion } from '../base/versions.js';
import type { Chart } from '../chart/chart.js';
import type { Program } from '../chart/program.js';
import { readYamlMap } from '../chart/values-file.js';
import { applySetFlag } from '../config/set-flags.js';
import type { NamedValues, SetFlag, Settings } from '../config/settings.js';
import type { World } from '../template/predict.js';
import type { Helm } from '../tools/helm.js';
import { applyChange, describeChanges, type Change } from './changes.js';

/** The values of one file or flag of the user's, marked. */
export interface Layer {
  file: TextFile;
  values: JsonMap;
  isFlag?: boolean;
  /** It lies over every set, as `-f` and `--set` do, and exploring leaves it as it is. */
  isFixed?: boolean;
}

export interface ValuesSet {
  name: string;
  /** The files that make this set, under those of `-f`. */
  files: TextFile[];
  /** Those files, then `-f` and the `--set` family, in rising precedence. */
  layers: Layer[];
  changes: Change[];
  /** The supplied set that an explored one lies over. */
  base?: ValuesSet;
  /** For a supplied set, our own merge until its first render, and from then on what Helm has said. */
  world: World;
}

export const DEFAULTS_SET = 'defaults';

/** Helm's default Kubernetes version follows its build, and lies among these. */
const HELM_DEFAULTS = [31, 32, 33, 34, 35, 36];
const ASSUMED_VERSION = '1.34.0';

/** The versions that the chart allows, the likeliest first. */
export function allowedKubeVersions({ metadata }: Chart): string[] {
  const range = asText(metadata.kubeVersion) || '*';
  const minors = [
    ...Array.from({ length: 37 }, (_, index) => 36 - index),
    ...Array.from({ length: 30 }, (_, index) => 37 + index),
  ];
  const named = range.match(/\d+\.\d+\.\d+/g) ?? [];
  return [...minors.map((minor) => `1.${minor}.0`), ...named, ...minors.map((minor) => `1.${minor}.99`)].filter((version) =>
    allowsVersion(range, version),
  );
}

/** What to pass as `--kube-version`: the user's, or one that the chart allows where Helm's default may not do. */
export function kubeVersionFlag(chart: Chart, settings: Settings): string | undefined {
  const range = asText(chart.metadata.kubeVersion);
  if (settings.kubeVersion || !range || HELM_DEFAULTS.every((minor) => allowsVersion(range, `1.${minor}.0`)))
    return settings.kubeVersion;
  return allowedKubeVersions(chart)[0];
}

async function fileLayers(helm: Helm, { markers }: Program, files: TextFile[]): Promise<Layer[]> {
  const layers: Layer[] = [];
  for (const file of files) layers.push({ file, values: await readYamlMap(helm, file, markers.mark(file).toString()) });
  return layers;
}

function flagLayers({ markers }: Program, setFlags: SetFlag[]): Layer[] {
  return setFlags.map(({ flag, file, key }) => {
    const text = markers.mark(file).toString();
    const values = key === undefined ? applySetFlag({}, flag, text) : applySetFlag({}, '--set-literal', `${key}=${text}`);
    return { file, isFlag: true, values };
  });
}

export async function userLayers(helm: Helm, program: Program, settings: Settings): Promise<Layer[]> {
  const layers = [...(await fileLayers(helm, program, settings.valuesFiles)), ...flagLayers(program, settings.setFlags)];
  return layers.map((layer) => ({ ...layer, isFixed: true }));
}

type SetSources = NamedValues & { setFlags?: SetFlag[] };

/** The sets besides the defaults: each ci file as `ct` lints it, and each set of the user's. An installer asks about none of them. */
export function suppliedSetNames({ loaded }: Program, settings: Settings): SetSources[] {
  if (settings.isInstallation) return [];
  const { valuesSets, ciValues } = settings;
  const isRepeated = (file: TextFile): boolean =>
    valuesSets.some(({ files }) => files.length === 1 && files[0]?.name === file.name);
  const ci = loaded.ciFiles
    .filter((file) => !isRepeated(file))
    .map((file) => ({ name: file.name.slice(file.name.lastIndexOf('ci/')), files: [file] }));
  if (!ciValues) return [...ci, ...valuesSets];
  const { valuesFiles, setFlags } = ciValues;
  const linted = ci.length ? ci : [{ name: 'helm-lint-extra-args', files: [] }];
  return [...linted.map(({ name, files }) => ({ name, files: [...files, ...valuesFiles], setFlags })), ...valuesSets];
}

export async function suppliedSet(
  helm: Helm,
  program: Program,
  settings: Settings,
  { name, files, setFlags = [] }: SetSources,
  user: Layer[],
): Promise<ValuesSet> {
  const layers = [...(await fileLayers(helm, program, files)), ...flagLayers(program, setFlags), ...user].sort(
    (a, b) => Number(a.isFlag ?? false) - Number(b.isFlag ?? false),
  );
  const world = {
    values: layers.map(({ values }) => values).reduce(mergeValues, program.defaults),
    releaseName: settings.releaseName,
    namespace: settings.namespace,
    kubeVersion: kubeVersionFlag(program.loaded.top, settings) ?? ASSUMED_VERSION,
    apiVersions: settings.apiVersions,
    isUpgrade: false,
  };
  return { name, files, layers, changes: [], world };
}

/** `changes` over the supplied set that `from` is, or lies over. */
export function exploredSet(from: ValuesSet, changes: Change[]): ValuesSet {
  const base = from.base ?? from;
  if (!changes.length) return base;
  const world = changes.reduce(applyChange, base.world);
  const over = base.files.length ? ` over ${base.name}` : '';
  return { ...base, base, changes, world, name: `explored: ${describeChanges(changes, world)}${over}` };
}
