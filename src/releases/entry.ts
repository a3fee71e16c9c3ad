import path from 'node:path';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { displayPath, isInside, repositoryRoot, statOf } from '../base/paths.js';
import { readTextFile, STANDARD_INPUT, type TextFile } from '../base/text-file.js';
import { readWhole } from '../inputs/manifests.js';
import type { Helm } from '../tools/helm.js';
import type { Kustomize } from '../tools/kustomize.js';
import { localChart } from './charts.js';
import { OwnUrls, type Context } from './context.js';
import { folderOf, sourceOf } from './flux/kustomization.js';
import { isChartFolder, readFolder } from './folders.js';
import { isHelmfileState, readHelmfile } from './helmfile.js';
import {
  attempt,
  found,
  kindOf,
  objectsOf,
  specOf,
  together,
  tracedDocuments,
  type ClusterObject,
  type Found,
} from './objects.js';
import { newRelease } from './release.js';
import { Checkout } from './tree.js';

const PIPE_HELMFILE =
  'Helmfile is never started, since it runs hooks. Run: helmfile build --embed-values | helm lint-dns --releases -';

/** The git root around the entry; without one, the working directory, or else the entry's own folder. */
export function contextFor(helm: Helm, kustomize: Kustomize, entry: string): Context {
  const stat = entry === '-' ? undefined : statOf(entry);
  const start = path.resolve(stat?.isDirectory() ? entry : stat?.isFile() ? path.dirname(entry) : '.');
  const root = repositoryRoot(start) ?? (isInside(process.cwd(), start) || stat?.isFile() ? process.cwd() : start);
  return { helm, kustomize, checkout: new Checkout(root), own: new OwnUrls(root) };
}

async function readStream({ checkout }: Context, file: TextFile): Promise<Found> {
  const documents = tracedDocuments(file);
  const objects = documents.flatMap(({ body, trace }) => objectsOf(body, trace));
  if (documents.some(({ body }) => isHelmfileState(body)))
    return together([await readHelmfile(checkout, file), found({ objects })]);
  if (documents.some(({ body }) => !body.kind && (body.releases || body.helmfiles)))
    throw new InputError(`${file.name} is a helmfile. ${PIPE_HELMFILE}`);
  return found({ objects });
}

/** A chart at the top, such as an app of apps, is one release with its own defaults. */
function chartOfApplications(checkout: Checkout, folder: string): Found {
  const { body, trace } = tracedDocuments(checkout.read(path.posix.join(folder, 'Chart.yaml')))[0] ?? {};
  if (!body || !trace) throw new InputError(`The Chart.yaml of ${checkout.nameOf(folder)} is empty. Add the chart's name.`);
  const known = { name: asText(body.name), namespace: 'default', valuesKey: 'the values', chart: localChart(checkout, folder) };
  return found({ releases: [newRelease({ ...known, site: trace([]) })] });
}

/** Where a Kustomization in the folder applies that folder itself with patches or variables, the rest counts only as that makes it. */
function throughRoot(read: Found, folder: string): Found {
  const roots = read.objects.filter((object) => {
    const { patches, postBuild, targetNamespace } = specOf(object);
    const isRoot =
      kindOf(object) === 'Kustomization' &&
      folderOf(object) === folder &&
      (folder !== '.' || sourceOf(object).name === 'flux-system');
    return isRoot && (patches || postBuild || targetNamespace);
  });
  const isNeeded = (object: ClusterObject): boolean =>
    roots.includes(object) || /^(?:ConfigMap|Secret|GitRepository)$/.test(kindOf(object));
  return roots.length ? found({ objects: read.objects.filter(isNeeded) }) : read;
}

/** What is at the path that the user named: a folder, a file, or `-`. */
async function readEntry(context: Context, entry: string): Promise<Found> {
  const { checkout } = context;
  if (entry === '-') return readStream(context, await readWhole(entry, STANDARD_INPUT));
  const stat = statOf(entry);
  if (!stat) throw new InputError(`Cannot read ${displayPath(entry)}: it does not exist. Name a cluster's folder or file.`);
  const name = path.basename(entry);
  if (/^helmfile\..*gotmpl$/.test(name)) throw new InputError(`${displayPath(entry)} is a helmfile. ${PIPE_HELMFILE}`);
  const isKustomization =
    /^kustomization\.ya?ml$/.test(name) && !readTextFile(entry, 'file').data.includes('kustomize.toolkit.fluxcd.io/');
  if (!stat.isDirectory() && !isKustomization) return readStream(context, readTextFile(entry, 'file'));
  const folder = checkout.inside(isKustomization ? path.dirname(entry) : entry);
  if (checkout.list(folder).some((inner) => /^helmfile\.(?:d|ya?ml(?:\.gotmpl)?)$/.test(inner)))
    throw new InputError(`${displayPath(entry)} holds a helmfile. ${PIPE_HELMFILE}`);
  if (isChartFolder(checkout, folder)) return chartOfApplications(checkout, folder);
  return attempt(
    () => ({ subject: displayPath(entry) }),
    async () => throughRoot(await readFolder(context, checkout, folder), folder),
  );
}

export async function readEntries(context: Context, entries: string[]): Promise<Found> {
  return together(await Promise.all([...new Set(entries)].map((entry) => readEntry(context, entry))));
}
