import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asMap, childOf, getIn, isMap, walk, type Json, type JsonMap } from '../base/json.js';
import { summarised } from '../base/tool-errors.js';
import { readYaml } from '../base/yaml.js';
import { manifestsIn, type Manifest } from '../cluster/manifest.js';
import type { Helm } from '../tools/helm.js';
import type { Kustomize } from '../tools/kustomize.js';
import type { PostRender } from './experiment.js';
import { parseManifests, splitDocuments, type Document } from './output.js';

/** Turns Helm's output into what is installed. */
export type PostRenderer = (output: string, namespace: string) => Promise<string>;

/** The name of a template: the chart's, then those of the subcharts on the way. */
const SOURCE = /^([^/]+)((?:\/charts\/[^/]+)*)\/templates\//;

/** A post-renderer's error, which may quote any of the output that it was given. */
const errorOver = (output: string, error: string): string =>
  /^kind: *["']?Secret\b/m.test(output) ? summarised(error, 'it had read a Secret') : error;

async function withFiles<T>(helm: Helm, files: [string, string][], work: (folder: string) => Promise<T>): Promise<T> {
  const scratch = helm.scratch.folder();
  try {
    for (const [name, text] of files) {
      mkdirSync(path.dirname(path.join(scratch.root, name)), { recursive: true });
      writeFileSync(path.join(scratch.root, name), text);
    }
    return await work(scratch.root);
  } finally {
    scratch.remove();
  }
}

/** As Flux applies one entry of `postRenderers`. Only inline patches are passed on, so kustomize reads no other file. */
export function kustomizeRenderer(helm: Helm, kustomize: Kustomize, settings: JsonMap): PostRenderer {
  const inline = (key: string): JsonMap[] =>
    (Array.isArray(settings[key]) ? settings[key] : []).map((entry) => {
      const { patch = entry, target } = asMap(entry);
      return { target, patch: typeof patch === 'string' ? patch : JSON.stringify(patch) };
    });
  const patches = ['patchesStrategicMerge', 'patches', 'patchesJson6902'].flatMap(inline);
  const kustomization = JSON.stringify({ resources: ['rendered.yaml'], patches, images: settings.images });
  return (output) =>
    withFiles(
      helm,
      [
        ['kustomization.yaml', kustomization],
        ['rendered.yaml', output],
      ],
      (folder) =>
        kustomize.build(folder).catch((error: Error) => {
          throw new InputError(
            `Its post-renderer cannot be applied: ${errorOver(output, error.message.replaceAll(folder, '.'))}`,
          );
        }),
    );
}

/** A chart that only repeats the documents, each from a template of its source's name, by which a post-renderer may pick it. */
function repeatingChart(documents: Document[]): [path: string, text: string][] {
  const files = new Map<string, string>();
  for (const [index, { source, text }] of documents.entries()) {
    const [, top = '', subcharts = ''] = SOURCE.exec(source) ?? [];
    let folder = '';
    for (const [depth, name] of (top + subcharts).split('/charts/').entries()) {
      folder += depth ? `charts/${name}/` : '';
      files.set(`${folder}Chart.yaml`, JSON.stringify({ apiVersion: 'v2', name, version: '0.1.0' }));
    }
    const template = source.slice(top.length + 1);
    files.set(`${folder}rendered/${index}`, text);
    files.set(template, `${files.get(template) ?? ''}---\n{{ .Files.Get "rendered/${index}" }}\n`);
  }
  return [...files];
}

/** `--post-renderer`. The Helm that runs us starts it, so it gets what that Helm would give it. */
export function helmRenderer(helm: Helm, program: string, args: string[]): PostRenderer {
  return async (output, namespace) => {
    const documents = splitDocuments(output);
    // Helm installs the files of crds/ as they are.
    const untouched = documents.filter(({ source }) => !SOURCE.test(source)).map(({ text }) => `---\n${text}\n`);
    const files = repeatingChart(documents.filter(({ source }) => SOURCE.test(source)));
    if (!files.length) return output;
    const flags = [`--namespace=${namespace}`, `--post-renderer=${program}`, ...args.map((arg) => `--post-renderer-args=${arg}`)];
    // In Helm 4 it is one of the user's plugins, which other renders do not see.
    const isPlugin = !(await helm.version()).startsWith('v3.');
    const result = await withFiles(helm, files, (folder) =>
      isPlugin
        ? helm.runOnline(['template', 'rendered', folder, ...flags])
        : helm.runUntuned(['template', 'rendered', folder, ...flags]),
    );
    if (result.ok) return untouched.join('') + result.stdout;
    const kind = isPlugin ? 'Helm 4 takes the name of a postrenderer/v1 plugin' : 'Helm 3 takes an executable';
    throw new InputError(
      `The post-renderer ${program} failed: ${errorOver(output, result.error)}\nCheck it with "helm template"; ${kind}.`,
    );
  };
}

/** `patched`, with each string that it keeps from `plain` as `marked` has it, so that it still leads to its line. */
function withMarkers(patched: Json, plain: JsonMap, marked: JsonMap): Json {
  const markedForm = new Map<string, Json | undefined>();
  walk(plain, (text, at) => void (typeof text === 'string' && !markedForm.has(text) && markedForm.set(text, getIn(marked, at))));
  const merge = (value: Json | undefined, before: Json | undefined, withMarks: Json | undefined): Json => {
    const inner = (item: Json | undefined, step: string | number): Json =>
      merge(item, childOf(before, step), childOf(withMarks, step));
    if (Array.isArray(value)) return value.map(inner);
    if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]));
    // A patch may shift a list, so a string is also looked for by its content.
    return (typeof value === 'string' ? (value === before ? withMarks : markedForm.get(value)) : undefined) ?? value ?? null;
  };
  return merge(patched, plain, marked);
}

/** Post-renderers see the untouched chart's output, since one that looks for the domain would not find a marker. */
export function postRenderWith(helm: Helm, renderers: PostRenderer[], namespace: string): PostRender | undefined {
  if (!renderers.length) return undefined;
  return async (marked, renderPlain) => {
    if (!marked.length) return marked;
    const result = await renderPlain();
    if (!result.ok) throw new InputError(result.error);
    let output = result.stdout;
    for (const render of renderers) output = await render(output, namespace);
    const bodies = readYaml(output);
    const patched = bodies?.flatMap((body) => manifestsIn(body, { source: '', namespace })).filter(({ kind }) => kind);
    if (!patched || (!patched.length && output.replace(/^---|#.*/gm, '').trim()))
      throw new InputError('The post-renderer did not print manifests. Check it with "helm template".');

    const plain = (await parseManifests(helm, splitDocuments(result.stdout), namespace)).flat();
    const twins = groupBy(marked, ({ source, kind }) => `${source} ${kind}`);
    const pairs = plain.map((before) => ({ before, twin: twins.get(`${before.source} ${before.kind}`)?.shift() }));
    return patched.map((manifest): Manifest => {
      const alike = pairs.filter(({ before }) => before.kind === manifest.kind && manifest.name.includes(before.name));
      const named = alike.filter(({ before }) => before.name === manifest.name);
      const { before, twin } = named.find((pair) => pair.before.namespace === manifest.namespace) ?? named[0] ?? alike[0] ?? {};
      if (!before || !twin) return manifest;
      return { ...manifest, source: twin.source, body: asMap(withMarkers(manifest.body, before.body, twin.body)) };
    });
  };
}
