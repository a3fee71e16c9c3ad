import path from 'node:path';
import { context as runContext } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { absolute, displayPath, isInside, kindOf as kindOnDisk, repositoryRoot } from '../base/paths.js';
import { readTextFile, STANDARD_INPUT, textOf, type TextFile } from '../base/text-file.js';
import { unique } from '../base/text.js';
import type { ChartSupply } from '../chart/supply.js';
import type { Settings } from '../config/settings.js';
import { readWhole } from '../inputs/manifests.js';
import type { Kustomize } from '../tools/kustomize.js';
import { ReleaseCharts } from './chart-loader.js';
import { localChart } from './charts.js';
import { definesReleases } from './definitions.js';
import type { ReaderContext } from './context.js';
import { folderOf, sourceOf } from './flux/kustomization.js';
import { BOOTSTRAP } from './flux/sources.js';
import { isChartFolder, readFolder } from './folders.js';
import { isHelmfileState, readHelmfile } from './helmfile/state.js';
import { kustomizationIn } from './kustomize/stage.js';
import { suppliedLayers, textsIn } from './layers.js';
import {
  attempt,
  found,
  kindOf,
  objectsOf,
  specOf,
  together,
  tracedDocuments,
  type ClusterObject,
  type Discovered,
} from './objects.js';
import { newRelease } from './release.js';
import { Repositories } from './repositories.js';
import { isHelmfile, otherWayIn, pipeHelmfile, survey, type FolderSurvey } from './survey.js';
import { Checkout } from './tree.js';

/** The folder that an entry stands for: itself, or that of a kustomization or a Chart.yaml. */
function folderNamedBy(entry: string): string | undefined {
  if (entry === '-') return undefined;
  if (kindOnDisk(entry) === 'folder') return entry;
  const isOwnFile = kindOnDisk(entry) === 'file' && /^(?:kustomization\.ya?ml|Chart\.yaml)$/.test(path.basename(entry));
  return isOwnFile && !readTextFile(entry, 'file').data.includes('kustomize.toolkit.fluxcd.io/')
    ? path.dirname(entry)
    : undefined;
}

/** The checkout is the git root around the first entry; without one, the working directory, or else the entry's own folder. */
export function contextFor(supply: ChartSupply, kustomize: Kustomize, entries: string[]): ReaderContext {
  const { helm } = supply;
  const [entry = '.'] = entries;
  const kind = entry === '-' ? undefined : kindOnDisk(entry);
  const start = absolute(kind === 'folder' ? entry : kind === 'file' ? path.dirname(entry) : '.');
  const checkout = new Checkout(repositoryRoot(start) ?? (isInside('.', start) || kind === 'file' ? absolute('.') : start));
  const folders = entries.flatMap((each) => folderNamedBy(each) ?? []).map((folder) => checkout.inside(folder));
  return {
    helm,
    kustomize,
    checkout,
    repositories: new Repositories(checkout, helm.scratch, supply.options.chartsFrom),
    charts: new ReleaseCharts(supply),
    entries: folders.filter((folder) => folder !== '.' && !isChartFolder(checkout, folder)),
  };
}

async function readStream(context: ReaderContext, file: TextFile): Promise<Discovered> {
  if (isHelmfile(textOf(file))) throw new InputError(`${file.name} is a helmfile. ${pipeHelmfile(file.disk && file.name)}`);
  const documents = tracedDocuments(file, 'kustomize');
  const objects = documents.flatMap(({ body, trace }) => objectsOf(body, trace));
  const isBuilt = documents.some(({ body }) => isHelmfileState(body));
  return together([isBuilt ? await readHelmfile(context, file) : found(), found({ objects })]);
}

/** A chart at the top, such as an app of apps, is one release, with the values and the names that the flags give. */
function chartOfApplications(checkout: Checkout, folder: string, settings: Settings): Discovered {
  const { body, trace } = tracedDocuments(checkout.read(path.posix.join(folder, 'Chart.yaml')))[0] ?? {};
  if (!body || !trace) throw new InputError(`The Chart.yaml of ${checkout.nameOf(folder)} is empty. Add the chart's name.`);
  const release = newRelease({
    name: settings.isReleaseNameGiven ? settings.releaseName : asText(body.name),
    namespace: settings.isNamespaceGiven ? settings.namespace : 'default',
    valuesKey: 'the values',
    chart: localChart(checkout, folder),
    site: trace([]),
    layers: suppliedLayers(settings),
  });
  release.secrets.push(...release.layers.flatMap(({ values, isSecret }) => (isSecret ? textsIn(values) : [])));
  return found({ releases: [release] });
}

/** Where a Kustomization in the folder applies that folder itself, the rest counts only as that makes it. */
function throughRoot(read: Discovered, folder: string): Discovered {
  const roots = read.objects.filter((object) => {
    if (kindOf(object) !== 'Kustomization' || folderOf(object) !== folder) return false;
    const { patches, postBuild, targetNamespace } = specOf(object);
    return sourceOf(object).name === BOOTSTRAP || (folder !== '.' && (patches || postBuild || targetNamespace));
  });
  const isNeeded = (object: ClusterObject): boolean =>
    roots.includes(object) || /^(?:ConfigMap|Secret|GitRepository|OCIRepository)$/.test(kindOf(object));
  return roots.length ? found({ objects: read.objects.filter(isNeeded) }) : read;
}

/** What is at the path that the user named: a folder, a file, or `-`. */
async function readEntry(context: ReaderContext, entry: string, settings: Settings): Promise<Discovered & Partial<FolderSurvey>> {
  const { checkout } = context;
  if (entry === '-' && (runContext().stdin as { isTTY?: boolean } | undefined)?.isTTY)
    throw new InputError('"--releases -" reads standard input. Pipe in "helmfile build --embed-values", or name a path.');
  if (entry === '-') return readStream(context, await readWhole(entry, STANDARD_INPUT));
  const name = displayPath(entry);
  if (!kindOnDisk(entry)) throw new InputError(`Cannot read ${name}: it does not exist. Name a cluster's folder or file.`);
  if (entry.endsWith('.gotmpl')) throw new InputError(`${name} is a helmfile. ${pipeHelmfile(name)}`);
  const named = folderNamedBy(entry);
  if (!named) return readStream(context, readTextFile(entry, 'file', LIMITS.outputBytes));

  const folder = checkout.inside(named);
  const helmfile = checkout.list(folder).find((inner) => /^helmfile\.(?:d|ya?ml(?:\.gotmpl)?)$/.test(inner));
  if (helmfile)
    throw new InputError(`${name} holds a helmfile. ${pipeHelmfile(name === '.' ? undefined : path.posix.join(name, helmfile))}`);
  if (isChartFolder(checkout, folder)) return chartOfApplications(checkout, folder, settings);
  const isBuilt = kustomizationIn(checkout, folder) !== undefined;
  const read = await attempt(
    () => ({ subject: name }),
    () => (isBuilt ? readFolder(context, checkout, folder) : survey(context, folder)),
  );
  const hint = !read.releases.length && !isBuilt && !read.objects.some(definesReleases) && otherWayIn(checkout, folder);
  return hint
    ? together([read, found({ unread: [{ subject: name, reason: hint }] })])
    : { ...read, ...throughRoot(read, folder) };
}

export async function readEntries(context: ReaderContext, entries: string[], settings: Settings): Promise<FolderSurvey> {
  const { checkout } = context;
  const isChart = (entry: string): boolean => {
    const folder = folderNamedBy(entry);
    return folder !== undefined && isChartFolder(checkout, checkout.inside(folder));
  };
  const [flag] = [...settings.valuesFiles.map(() => '-f'), ...settings.setFlags.map((each) => each.flag)];
  if (flag && !entries.some(isChart))
    throw new InputError(
      `${flag} is for a chart, and each release in ${entries[0]} has values of its own. Give --releases a chart of Applications, or drop the flag.`,
    );
  const all = await Promise.all(unique(entries).map((entry) => readEntry(context, entry, settings)));
  return { ...together(all), starts: all.flatMap(({ starts = [] }) => starts) };
}
