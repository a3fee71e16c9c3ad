import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, type JsonMap } from '../../base/json.js';
import { realPath } from '../../base/paths.js';
import { digest } from '../../base/text.js';
import { summarised } from '../../base/tool-errors.js';
import { readYaml } from '../../base/yaml.js';
import type { ReaderContext } from '../context.js';
import { contentOf, objectsOf, type Discovered } from '../objects.js';
import { messageOf, type Capabilities, type Release } from '../release.js';
import type { SiteTrace } from '../sites.js';
import { resolveIn, type Tree } from '../tree.js';
import { inflate } from './helm-charts.js';
import { traceBuilt } from './origins.js';
import { Stage, type ChartSlot, type KustomizeLayer } from './stage.js';

const ORIGIN = 'config.kubernetes.io/origin';
/** How kustomize marks what Helm has rendered, to leave its namespace alone. */
const FROM_HELM = 'internal.config.kubernetes.io/helm-generated';

/** What Flux or Argo CD changes in the top kustomization: the lists are appended, and the rest replaces. */
export interface Edits {
  body: JsonMap;
  trace: SiteTrace;
}

const changesOf = (edits: Edits | undefined): JsonMap =>
  Object.fromEntries(Object.entries(edits?.body ?? {}).filter(([, value]) => asText(value) || asList(value).length));

export const hasEdits = (edits: Edits | undefined): boolean => Object.keys(changesOf(edits)).length > 0;

/** The components to add. Flux and Argo CD use the same keys. */
export const presentComponents = (tree: Tree, folder: string, { components, ignoreMissingComponents }: JsonMap): string[] =>
  asList(components)
    .map(asText)
    .filter((component) => !ignoreMissingComponents || tree.kindOf(resolveIn(folder, component)));

function edited(top: KustomizeLayer, edits: Edits | undefined): KustomizeLayer {
  if (!edits) return top;
  const body = { ...top.body };
  for (const [key, value] of Object.entries(changesOf(edits)))
    body[key] = Array.isArray(value) ? [...asList(body[key]), ...value] : value;
  // An image that both name has one entry.
  if (body.images) body.images = asMaps(Object.values(asMaps(body.images).reduce(withImage, {})));
  const trace: SiteTrace = (at) => {
    const [key = '', index, ...rest] = at;
    const own = asList(top.body[key]).length;
    return key in edits.body && typeof index === 'number' && index >= own
      ? edits.trace([key, index - own, ...rest])
      : top.trace(at);
  };
  return { ...top, body, trace };
}

function withImage(images: JsonMap, image: JsonMap): JsonMap {
  const name = `:${asText(image.name)}`;
  return { ...images, [name]: { ...asMap(images[name]), ...image } };
}

/** A resource that kustomize has built, and the file that it began in. */
interface Built {
  body: JsonMap;
  file?: string;
}

/** What each chart renders, by the file of its slot. */
type Rendered = Map<string, JsonMap[]>;

function asResources(bodies: JsonMap[]): string {
  const marked = bodies.map((body) => {
    const metadata = asMap(body.metadata);
    return { ...body, metadata: { ...metadata, annotations: { ...asMap(metadata.annotations), [FROM_HELM]: 'true' } } };
  });
  return marked.map((body) => `---\n${JSON.stringify(body)}\n`).join('');
}

async function runKustomize({ helm, kustomize }: ReaderContext, stage: Stage, rendered: Rendered): Promise<Built[]> {
  const { tree, top, files, charts } = stage;
  const slots = charts.map(({ file }): [string, string] => [file, asResources(rendered.get(file) ?? [])]);
  const scratch = helm.scratch.folder([...files, ...slots]);
  const root = realPath(scratch.root);
  try {
    const documents = readYaml(await kustomize.build(path.join(root, top.folder)));
    if (!documents) throw new InputError('What kustomize built is not valid YAML.');
    return asMaps(documents).map((body) => {
      const metadata = asMap(body.metadata);
      const { [ORIGIN]: origin, ...annotations } = asMap(metadata.annotations);
      delete annotations[FROM_HELM];
      const written = asText(asMap(readYaml(asText(origin))?.[0]).path);
      if (Object.keys(annotations).length) metadata.annotations = annotations;
      else delete metadata.annotations;
      return { body, file: written ? path.posix.join(top.folder, written) : undefined };
    });
  } catch (error) {
    const reason = messageOf(error).replaceAll(root, tree.nameOf('.'));
    if (!reason.includes(' failed: ')) throw error;
    const isStaged = (name: string): boolean => [...files.keys()].some((file) => name.endsWith(path.posix.basename(file)));
    const shown = stage.hasSecret ? `kustomize failed: ${summarised(reason, 'it had read a Secret', isStaged)}` : reason;
    throw new InputError(`${shown}\nMend the kustomization; "kustomize build" shows the whole error.`);
  } finally {
    scratch.remove();
  }
}

/** A patch may need a resource that is left out. The second try does without such needs. */
async function buildStaged(context: ReaderContext, stage: Stage, rendered: Rendered): Promise<Built[]> {
  const isWhole = !stage.unread.length && stage.charts.every(({ file }) => rendered.has(file));
  return runKustomize(context, stage, rendered).catch((error: unknown) => {
    if (isWhole) throw error;
    return runKustomize(context, new Stage(stage.tree, stage.top, true), rendered);
  });
}

const madeOf = (built: Built[], { file }: ChartSlot): JsonMap[] =>
  built.filter((each) => each.file === file).map(({ body }) => body);

const contentsOf = (bodies: JsonMap[]): string => bodies.map(contentOf).sort().join();

/** Builds the kustomization around one render of one of its charts, and gives what becomes of that render. */
export function rebuilder(
  context: ReaderContext,
  stage: Stage,
  slot: ChartSlot,
  rendered: Rendered = new Map(),
): Release['rebuild'] {
  const render = async (output: string): Promise<string> => {
    const bodies = asMaps(readYaml(output)).filter(({ kind }) => kind);
    const built = await buildStaged(context, stage, new Map([...rendered, [slot.file, bodies]]));
    return madeOf(built, slot)
      .map((body) => `---\n${JSON.stringify(body)}\n`)
      .join('');
  };
  return { render, digest: digest(...[...stage.files].flat()) };
}

/** Builds a kustomization with the real kustomize. Each of its `helmCharts` is a release. */
export async function build(
  context: ReaderContext,
  tree: Tree,
  own: KustomizeLayer,
  edits?: Edits,
  capabilities?: Capabilities,
): Promise<Discovered> {
  const stage = new Stage(tree, edited(own, edits));
  const charts = await Promise.all(
    stage.charts.map(async (slot) => ({ slot, ...(await inflate(context, tree, slot, capabilities)) })),
  );
  const rendered: Rendered = new Map(charts.flatMap(({ slot, bodies }) => (bodies ? [[slot.file, bodies]] : [])));
  const built = await buildStaged(context, stage, rendered);
  const slots = new Set<string | undefined>(stage.charts.map(({ file }) => file));
  const objects = built
    .filter(({ file }) => !slots.has(file))
    .flatMap(({ body, file }) =>
      objectsOf(
        body,
        traceBuilt(tree, stage.layers, body, file, () => stage.top.trace([])),
      ),
    );
  const releases = charts.map(({ slot, release, bodies }) => {
    const isUntouched = bodies && contentsOf(bodies) === contentsOf(madeOf(built, slot));
    return isUntouched ? release : { ...release, rebuild: rebuilder(context, stage, slot, rendered) };
  });
  return { objects, releases, unread: stage.unread };
}
