import { realpathSync } from 'node:fs';
import path from 'node:path';
import { InputError, reasonOf } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, type JsonMap } from '../../base/json.js';
import { readYaml } from '../../base/yaml.js';
import type { Context } from '../context.js';
import { objectsOf, type Found } from '../objects.js';
import type { Trace } from '../sites.js';
import type { Tree } from '../tree.js';
import { chartReleases } from './helm-charts.js';
import { traceBuilt } from './origins.js';
import { Stage, type Layer } from './stage.js';

const ORIGIN = 'config.kubernetes.io/origin';

/** What Flux or Argo CD changes in the top kustomization: the lists are appended, and the rest replaces. */
export interface Edits {
  body: { namespace?: string; namePrefix?: string; nameSuffix?: string; patches?: JsonMap[]; components?: string[] };
  trace: Trace;
}

export const hasEdits = (edits: Edits | undefined): boolean => Object.values(edits?.body ?? {}).some((value) => value?.length);

function edited(top: Layer, edits: Edits | undefined): Layer {
  if (!edits) return top;
  const body = { ...top.body };
  for (const [key, value] of Object.entries(edits.body))
    if (value?.length) body[key] = Array.isArray(value) ? [...asList(body[key]), ...value] : value;
  const trace: Trace = (at) => {
    const [key = '', index, ...rest] = at;
    const own = asList(top.body[key]).length;
    return key in edits.body && typeof index === 'number' && index >= own
      ? edits.trace([key, index - own, ...rest])
      : top.trace(at);
  };
  return { ...top, body, trace };
}

/** Builds a kustomization with the real kustomize. */
export async function build(
  { helm, kustomize }: Context,
  tree: Tree,
  own: Layer,
  edits?: Edits,
  namespace = 'default',
): Promise<Found> {
  const top = edited(own, edits);
  const run = async (isLenient: boolean): Promise<{ stage: Stage; output: string }> => {
    const scratch = helm.scratch.folder();
    try {
      const stage = new Stage(tree, realpathSync(scratch.root), isLenient);
      stage.add(top);
      return await kustomize.build(path.join(stage.root, top.folder)).then(
        (output) => ({ stage, output }),
        (error: unknown) => {
          if (stage.leftOut && !isLenient) return run(true);
          throw new InputError(reasonOf(error).replaceAll(stage.root, tree.nameOf('.')));
        },
      );
    } finally {
      scratch.remove();
    }
  };
  const { stage, output } = await run(false);
  const documents = readYaml(output);
  if (!documents) throw new InputError('What kustomize built is not valid YAML. Look at it with "kustomize build".');
  const layers = stage.layers.map(({ layer }) => layer);
  const objects = asMaps(documents).flatMap((body) => {
    const annotations = asMap(asMap(body.metadata).annotations);
    const origin = asText(annotations[ORIGIN]);
    delete annotations[ORIGIN];
    const written = asText(asMap(readYaml(origin)?.[0]).path);
    const file = written ? path.posix.join(top.folder, written) : undefined;
    return objectsOf(
      body,
      traceBuilt(tree, layers, body, file, () => top.trace([])),
    );
  });
  const releases = stage.layers.flatMap(({ layer, above }) => chartReleases(tree, layer, above, namespace));
  return { objects, releases, unread: stage.unread };
}
