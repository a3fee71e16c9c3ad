import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { displayPath, isInside, repositoryRoot, statOf } from '../../base/paths.js';
import { readTextFile, STANDARD_INPUT, type TextFile } from '../../base/text-file.js';
import type { Kustomize } from '../../helm/kustomize.js';
import type { Helm } from '../../helm/process.js';
import { readWhole } from '../manifests.js';
import { OwnUrls, type Context } from './context.js';
import { readFolder } from './folders.js';
import { isHelmfileState, readHelmfile } from './helmfile.js';
import { found, objectsOf, together, tracedDocuments, type Found } from './objects.js';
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
  return readFolder(context, checkout, folder);
}

export async function readEntries(context: Context, entries: string[]): Promise<Found> {
  return together(await Promise.all([...new Set(entries)].map((entry) => readEntry(context, entry))));
}
