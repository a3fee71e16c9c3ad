import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, isMap, type Json, type JsonMap } from '../../base/json.js';
import type { TextFile } from '../../base/text-file.js';
import { readYaml } from '../../base/yaml.js';
import { withoutLogin } from '../context.js';
import { documentsIn, tracedDocuments } from '../objects.js';
import type { Unread } from '../release.js';
import { wholeFile, type Trace } from '../sites.js';
import { resolveIn, type Tree } from '../tree.js';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const INCLUDING = ['resources', 'bases', 'components'];
const PLUGINS = ['generators', 'transformers', 'validators'];
const REMOTE = /^(?:[a-z][a-z\d+.-]*:(?::|\/\/)|[\w-]+@[\w.-]+[:/]|github\.com[:/])/i;

/** A kustomization, with the folder that its paths start from. */
export interface Layer {
  folder: string;
  body: JsonMap;
  trace: Trace;
}

export function kustomizationIn(tree: Tree, folder: string): Layer | undefined {
  const inside = FILE_NAMES.map((name) => path.posix.join(folder, name)).find((file) => tree.kindOf(file) === 'file');
  if (!inside) return undefined;
  const file = tree.read(inside);
  const [{ body, trace } = { body: {}, trace: () => wholeFile(file) }] = tracedDocuments(file);
  return { folder, body, trace };
}

const isInline = (text: string): boolean => /\n|^\s*\{/.test(text);

/**
 * Copies what a kustomization needs into a scratch folder, for kustomize to build there. So the user's files are not
 * edited, nothing outside the source is read, and nothing is fetched: a remote base is left out and reported.
 */
export class Stage {
  /** Each kustomization that takes part, bases first, with those that include it, the nearest first. */
  readonly layers: { layer: Layer; above: Layer[] }[] = [];
  readonly unread: Unread[] = [];
  private readonly staged = new Set<string>();
  /** How many charts and remote bases the copy lacks. */
  leftOut = 0;

  constructor(
    private readonly tree: Tree,
    readonly root: string,
    /** Also leaves out what may need a resource that is left out, which kustomize would fail on. */
    private readonly isLenient = false,
  ) {}

  /** `pluginBase` is set where the resources are the settings of transformers, whose paths start at the kustomization that uses them. */
  add(layer: Layer, above: Layer[] = [], pluginBase?: string): void {
    const { folder, body } = layer;
    if (above.some((outer) => outer.folder === folder))
      throw new InputError(`The kustomization in ${this.tree.nameOf(folder)} includes itself. Remove the loop.`);
    const leftOutBefore = this.leftOut;
    const copy = this.withFiles(body, folder);
    const include = (key: string, base: string | undefined): void => {
      if (body[key])
        copy[key] = asList(body[key]).flatMap((entry, index) => this.include(layer, [key, index], asText(entry), above, base));
    };
    for (const key of INCLUDING) include(key, pluginBase);
    for (const key of PLUGINS) include(key, folder);
    this.noteRemoteBases(layer, above);
    // Charts are checked as releases. A patch for what is left out finds nothing, which kustomize allows only one with a target.
    this.leftOut += asList(body.helmCharts).length;
    if (this.leftOut > leftOutBefore) {
      Object.assign(copy, {
        helmCharts: undefined,
        helmGlobals: undefined,
        patchesStrategicMerge: undefined,
        patchesJson6902: undefined,
      });
      copy.patches = patchesOf(this.tree, layer);
      if (this.isLenient) {
        Object.assign(copy, { replacements: undefined, vars: undefined });
        for (const key of ['configMapGenerator', 'secretGenerator'])
          copy[key] = asMaps(copy[key]).filter(({ behavior }) => !behavior || behavior === 'create');
      }
    }
    // This also keeps a base from being empty, which kustomize refuses.
    if (!above.length || !Object.values(copy).some((value) => asList(value).length)) copy.buildMetadata = ['originAnnotations'];
    this.layers.push({ layer, above });
    this.write(path.posix.join(folder, 'kustomization.yaml'), JSON.stringify(copy));
  }

  private noteRemoteBases(layer: Layer, above: Layer[]): void {
    const [first, ...others] = [...INCLUDING, ...PLUGINS].flatMap((key) =>
      asList(layer.body[key]).flatMap((entry, index) =>
        REMOTE.test(asText(entry)) ? [{ at: [key, index], url: asText(entry) }] : [],
      ),
    );
    if (!first) return;
    this.leftOut++;
    const site = layer.trace(first.at);
    const named = `${withoutLogin(first.url)}${others.length ? ` and ${others.length} more` : ''}`;
    this.unread.push({
      subject: site.file.name,
      reason: `Remote bases are not fetched: ${named}. Copy them into the repository to have them checked.`,
      site,
      namespace: [layer, ...above].map(({ body }) => asText(body.namespace)).findLast(Boolean),
    });
  }

  private include(layer: Layer, at: [string, number], reference: string, above: Layer[], pluginBase?: string): string[] {
    if (pluginBase !== undefined && isInline(reference)) return [this.pluginSettings(readYaml(reference) ?? [], pluginBase)];
    if (REMOTE.test(reference)) return [];
    const inside = resolveIn(layer.folder, reference);
    if (!this.tree.kindOf(inside))
      throw new InputError(`${layer.trace(at).file.name} names ${reference}, which does not exist. Correct the path.`);
    if (this.tree.kindOf(inside) === 'folder') {
      const inner = kustomizationIn(this.tree, inside);
      if (!inner) throw new InputError(`${this.tree.nameOf(inside)} has no kustomization.yaml. Add one, or name its files.`);
      this.add(inner, [layer, ...above], pluginBase);
    } else {
      const file = this.tree.read(inside);
      this.write(inside, pluginBase === undefined ? file.data : this.pluginSettings(documentsIn(file), pluginBase));
    }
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
          `${this.tree.nameOf(folder)} needs a remote file, which is not fetched. Copy it into the repository.`,
        );
      const inside = resolveIn(folder, reference);
      this.write(inside, this.tree.read(inside).data);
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

  private write(inside: string, data: Buffer | string): void {
    if (this.staged.has(inside)) return;
    this.staged.add(inside);
    const file = path.join(this.root, inside);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, data);
  }
}

/** With a leading dot, so that kustomize cannot take it for a URL. */
const localPath = (folder: string, inside: string): string => `./${path.posix.relative(`/${folder}`, `/${inside}`)}`;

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
export function writtenPatches(tree: Tree, { body, folder }: Layer): WrittenPatch[] {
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
export function patchesOf(tree: Tree, layer: Layer): JsonMap[] {
  return writtenPatches(tree, layer).flatMap(({ target, text }) =>
    target
      ? [{ target, patch: text }]
      : asMaps(readYaml(text)).map((patch) => ({
          target: { kind: patch.kind, name: asMap(patch.metadata).name },
          patch: JSON.stringify(patch),
        })),
  );
}
