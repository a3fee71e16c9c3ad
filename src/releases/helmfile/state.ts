import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asMap, asMaps, asText, getIn, type JsonMap } from '../../base/json.js';
import { textOf, type TextFile } from '../../base/text-file.js';
import { unique } from '../../base/text.js';
import type { ReaderContext } from '../context.js';
import { attempt, together, tracedDocuments, type Discovered } from '../objects.js';
import type { Placement } from '../release.js';
import { below } from '../sites.js';
import { readRelease } from './release.js';

export const isHelmfileState = (body: JsonMap): boolean => !body.kind && typeof body.filepath === 'string';

function isInstalled(state: JsonMap, { installed, condition = 'true' }: JsonMap): boolean {
  const written = String(condition);
  return installed !== false && (/^(?:true)?$/i.test(written) || getIn(state.renderedvalues, written.split('.')) === true);
}

/** The output does not say which environment it was built for, so the contexts of all stand for the one that is meant. */
function placementIn({ kubeContext, environments }: JsonMap, entry: JsonMap): Placement {
  const ofEnvironments = unique(Object.values(asMap(environments)).map((each) => asText(asMap(each).kubeContext))).filter(
    Boolean,
  );
  const cluster = asText(entry.kubeContext);
  return { cluster, destination: asText(kubeContext) || cluster || ofEnvironments.join(' or ') };
}

/** The releases in the output of `helmfile build --embed-values`. */
export async function readHelmfile(context: ReaderContext, output: TextFile): Promise<Discovered> {
  const { checkout } = context;
  // `filepath` starts at the helmfile's own folder; only the comment above it has the whole path.
  const sources = [...textOf(output).matchAll(/^# {2}Source: (.*)/gm)].map(([, source = '']) => source);
  const documents = tracedDocuments(output).filter(({ body }) => isHelmfileState(body));
  // Helmfile adds them to Helm's own list, where every later file finds them.
  const everyRepository = documents.flatMap(({ body }) => asMaps(body.repositories));
  const read = documents.flatMap(({ body, trace }, position) => {
    const places = [sources.length === documents.length ? sources[position] : undefined, asText(body.filepath)].flatMap(
      (name) => {
        const inside = name && checkout.inside(name);
        return inside && !inside.startsWith('..') && !path.isAbsolute(inside) ? [inside] : [];
      },
    );
    const file = places.find((inside) => checkout.kindOf(inside) === 'file');
    const folder = path.posix.dirname(file ?? places[0] ?? checkout.inside('helmfile.yaml'));
    const repositories = [...asMaps(body.repositories), ...everyRepository];
    return asMaps(body.releases).flatMap((written, index) => {
      const entry: JsonMap = { ...written, chart: written.directory || written.chart };
      if (!isInstalled(body, entry)) return [];
      const namespace = asText(body.namespace) || asText(entry.namespace) || 'default';
      const built = below(trace, 'releases', index);
      return attempt(
        () => ({ subject: `Release ${asText(entry.name)}`, site: built([]), namespace }),
        () => {
          if (!entry.name || !entry.chart) throw new InputError('It needs a name and a chart.');
          return readRelease(context, {
            state: body,
            file,
            folder,
            repositories,
            entry,
            built,
            namespace,
            ...placementIn(body, entry),
          });
        },
      );
    });
  });
  return together(await Promise.all(read));
}
