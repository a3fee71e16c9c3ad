import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, isMap, type Json, type JsonMap } from '../../base/json.js';
import { withoutUrlLogins } from '../../base/secret-syntax.js';
import type { TextFile } from '../../base/text-file.js';
import { readYaml } from '../../base/yaml.js';
import { documentsIn, tracedDocuments } from '../objects.js';
import type { Unread } from '../release.js';
import { wholeFile, type SiteTrace } from '../sites.js';
import { relativeIn, resolveIn, type Tree } from '../tree.js';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const INCLUDING = ['resources', 'bases', 'components'];
const PLUGINS = ['generators', 'transformers', 'validators'];
const REMOTE = /^(?:[a-z][a-z\d+.-]*:(?::|\/\/)|[\w-]+@[\w.-]+[:/]|github\.com[:/])/i;

/** A kustomization, with the folder that its paths start from. */
export interface KustomizeLayer {
  folder: string;
  body: JsonMap;
  trace: SiteTrace;
}

export function kustomizationIn(tree: Tree, folder: string): KustomizeLayer | undefined {
  const inside = FILE_NAMES.map((name) => path.posix.join(folder, name)).find((file) => tree.kindOf(file) === 'file');
  if (!inside) return undefined;
  const file = tree.read(inside);
  const [{ body, trace } = { body: {}, trace: () => wholeFile(file) }] = tracedDocuments(file, 'kustomize');
  return { folder, body, trace };
}

const isInline = (text: string): boolean => /\n|^\s*\{/.test(text);

/** An entry of `helmCharts`. What it renders is written to `file`, which the staged kustomization lists as a resource. */
export interface ChartSlot {
  layer: KustomizeLayer;
  entry: JsonMap;
  index: number;
  /** Of the nearest kustomization that has one. */
  namespace?: string;
  file: string;
}

/**
 * A copy of what a kustomization needs, for kustomize to build in a scratch folder. So the user's files are not
 * edited, nothing outside the source is read, and nothing is fetched: a remote base is left out and reported.
 */
export class Stage {
  readonly files = new Map<string, Buffer | string>();
  /** Each kustomization that takes part, bases first. */
  readonly layers: KustomizeLayer[] = [];
  readonly charts: ChartSlot[] = [];
  readonly unread: Unread[] = [];
  private readonly visits = new Map<string, number>();

  constructor(
    readonly tree: Tree,
    readonly top: KustomizeLayer,
    /** Leaves out what may need a resource of a chart or a remote base, which kustomize would fail on. */
    private readonly isLenient = false,
  ) {
    this.add(top, []);
  }

  get hasSecret(): boolean {
    return [...this.files.values()].some((data) => /secretGenerator"?:\s*\[\s*\{|kind"?:\s*["']?Secret/.test(data.toString()));
  }

  /**
   * Gives the folder of the copy. `above` are the kustomizations that include it, the nearest first.
   * `pluginBase` is set where the resources are the settings of transformers, whose paths start at the kustomization that uses them.
   */
  private add(layer: KustomizeLayer, above: KustomizeLayer[], pluginBase?: string): string {
    const { folder, body } = layer;
    if (above.some((outer) => outer.folder === folder))
      throw new InputError(`The kustomization in ${this.tree.nameOf(folder)} includes itself.\nRemove the loop.`);
    if (body.helmChartInflationGenerator)
      throw new InputError(`${this.tree.nameOf(folder)} has a helmChartInflationGenerator.\nWrite it as helmCharts.`);
    const uncertain = (): number => this.charts.length + this.unread.length;
    const uncertainBefore = body.kind === 'Component' ? 0 : uncertain();
    const copy: JsonMap = { ...this.withFiles(body, folder), helmCharts: undefined, helmGlobals: undefined };
    const include = (key: string, base: string | undefined): void => {
      if (body[key])
        copy[key] = asList(body[key]).flatMap((entry, index) => this.include(layer, [key, index], asText(entry), above, base));
    };
    for (const key of INCLUDING) include(key, pluginBase);
    const namespace = [layer, ...above].map((each) => asText(each.body.namespace)).find(Boolean);
    for (const [index, entry] of asMaps(body.helmCharts).entries()) {
      const file = `.lint-dns-chart-${this.charts.length}.yaml`;
      this.charts.push({ layer, entry, index, namespace, file });
      copy.resources = [...asList(copy.resources), localPath(folder, file)];
    }
    for (const key of PLUGINS) include(key, folder);
    this.noteRemoteBases(layer, above);
    if (this.isLenient && uncertain() > uncertainBefore) {
      for (const key of ['patchesStrategicMerge', 'patchesJson6902', 'replacements', 'replicas', 'vars']) delete copy[key];
      // Only a patch with a target may find nothing.
      copy.patches = patchesOf(this.tree, layer);
      for (const key of ['configMapGenerator', 'secretGenerator'])
        copy[key] = asMaps(copy[key]).filter(({ behavior }) => !behavior || behavior === 'create');
    }
    // This also keeps a base from being empty, which kustomize refuses.
    if (!above.length || !Object.values(copy).some((value) => asList(value).length)) copy.buildMetadata = ['originAnnotations'];
    this.layers.push(layer);
    // A base that two overlays share renders its charts for each.
    const visit = this.visits.get(folder) ?? 0;
    this.visits.set(folder, visit + 1);
    const home = visit ? `${folder}~${visit}` : folder;
    this.files.set(path.posix.join(home, 'kustomization.yaml'), JSON.stringify(copy));
    return home;
  }

  private noteRemoteBases(layer: KustomizeLayer, above: KustomizeLayer[]): void {
    const [first, ...others] = [...INCLUDING, ...PLUGINS].flatMap((key) =>
      asList(layer.body[key]).flatMap((entry, index) =>
        REMOTE.test(asText(entry)) ? [{ at: [key, index], url: asText(entry) }] : [],
      ),
    );
    if (!first) return;
    const site = layer.trace(first.at);
    const named = `${withoutUrlLogins(first.url)}${others.length ? ` and ${others.length} more` : ''}`;
    this.unread.push({
      subject: site.file.name,
      reason: `Remote bases are not fetched: ${named}.\nCopy them into the repository to have them checked.`,
      site,
      namespace: [layer, ...above].map(({ body }) => asText(body.namespace)).findLast(Boolean),
    });
  }

  private include(
    layer: KustomizeLayer,
    at: [string, number],
    reference: string,
    above: KustomizeLayer[],
    pluginBase?: string,
  ): string[] {
    if (pluginBase !== undefined && isInline(reference)) return [this.pluginSettings(readYaml(reference) ?? [], pluginBase)];
    if (REMOTE.test(reference)) return [];
    const inside = resolveIn(layer.folder, reference);
    if (!this.tree.kindOf(inside))
      throw new InputError(`${layer.trace(at).file.name} names ${reference}, which does not exist.\nCorrect the path.`);
    if (this.tree.kindOf(inside) === 'folder') {
      const inner = kustomizationIn(this.tree, inside);
      if (!inner) throw new InputError(`${this.tree.nameOf(inside)} has no kustomization.yaml.\nAdd one, or name its files.`);
      return [localPath(layer.folder, this.add(inner, [layer, ...above], pluginBase))];
    }
    const file = this.tree.read(inside);
    this.files.set(inside, pluginBase === undefined ? file.data : this.pluginSettings(documentsIn(file), pluginBase));
    return [localPath(layer.folder, inside)];
  }

  private pluginSettings(documents: Json[], folder: string): string {
    const settings = documents.filter(isMap).map((document) => {
      if (document.apiVersion === 'builtin' && document.kind !== 'HelmChartInflationGenerator')
        return this.withFiles(document, folder);
      throw new InputError(
        `${this.tree.nameOf(folder)} uses the kustomize plugin ${asText(document.kind)}, and plugins are not run.`,
      );
    });
    return settings.map((document) => `${JSON.stringify(document)}\n`).join('---\n');
  }

  /** Stages the files that the keys of a kustomization, of a generator or of a built-in transformer name. */
  private withFiles(body: JsonMap, folder: string): JsonMap {
    const file = (written: Json | undefined): string => {
      const reference = asText(written);
      if (REMOTE.test(reference))
        throw new InputError(
          `${this.tree.nameOf(folder)} needs a remote file, which is not fetched.\nCopy it into the repository.`,
        );
      const inside = resolveIn(folder, reference);
      this.files.set(inside, this.tree.read(inside).data);
      return localPath(folder, inside);
    };
    const copy = { ...body };
    const each = (keys: string[], change: (item: Json) => Json): void => {
      for (const key of keys) if (Array.isArray(body[key])) copy[key] = body[key].map(change);
    };
    for (const key of ['path', 'env', 'targetFilePath']) if (asText(body[key])) copy[key] = file(body[key]);
    if (isMap(body.openapi)) copy.openapi = this.withFiles(body.openapi, folder);
    each(['crds', 'configurations', 'envs'], file);
    each(['patchesStrategicMerge', 'paths'], (item) => (isInline(asText(item)) ? item : file(item)));
    each(['files'], (item) =>
      generatorFile(asText(item))
        .map((part, index) => (index ? file(part) : part))
        .join('='),
    );
    each(['patches', 'patchesJson6902', 'replacements', 'configMapGenerator', 'secretGenerator'], (item) =>
      isMap(item) ? this.withFiles(item, folder) : file(item),
    );
    return copy;
  }
}

/** By way of the root, so that it also holds from a copy beside `folder`. With a leading dot, kustomize cannot take it for a URL. */
const localPath = (folder: string, inside: string): string => `${relativeIn(folder, '.') || '.'}/${inside}`;

/** An entry of a generator's `files`: `KEY=PATH`, or a path whose last step is the key. */
export function generatorFile(entry: string): [key: string, reference: string] {
  const cut = entry.indexOf('=');
  return cut < 0 ? [path.posix.basename(entry), entry] : [entry.slice(0, cut), entry.slice(cut + 1)];
}

export interface WrittenPatch {
  /** Where the kustomization has it. */
  at: (string | number)[];
  target?: JsonMap;
  text: string;
  file?: TextFile;
}

/** The patches of a kustomization under any of their keys, in the order in which they are applied. */
export function writtenPatches(tree: Tree, { body, folder }: KustomizeLayer): WrittenPatch[] {
  return ['patchesStrategicMerge', 'patches', 'patchesJson6902'].flatMap((key) =>
    asList(body[key]).map((item, index) => {
      const entry: JsonMap = isMap(item) ? item : { [isInline(asText(item)) ? 'patch' : 'path']: item };
      const file = entry.path ? tree.read(resolveIn(folder, asText(entry.path))) : undefined;
      const target = isMap(entry.target) ? entry.target : undefined;
      return {
        at: isMap(item) ? [key, index, 'patch'] : [key, index],
        target,
        file,
        text: file?.data.toString() ?? asText(entry.patch),
      };
    }),
  );
}

/** The same as `patches` entries that need no file, each with a target. */
export function patchesOf(tree: Tree, layer: KustomizeLayer): JsonMap[] {
  return writtenPatches(tree, layer).flatMap(({ target, text }) =>
    target
      ? [{ target, patch: text }]
      : asMaps(readYaml(text)).map((patch) => ({
          target: { kind: patch.kind, name: asMap(patch.metadata).name },
          patch: JSON.stringify(patch),
        })),
  );
}
