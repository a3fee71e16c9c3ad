import path from 'node:path';
import { uniqueBy } from '../base/collections.js';
import { context } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { displayPath, kindOf } from '../base/paths.js';
import { textOf } from '../base/text-file.js';
import { positionAt } from '../base/text.js';
import { metadataIn } from '../chart/metadata.js';
import { checkChart } from '../check/check.js';
import type { Manifest } from '../cluster/manifest.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { FormerService } from '../findings/comparison.js';
import type { Finding } from '../findings/finding.js';
import { failedReport } from '../findings/problems.js';
import { isVersioned } from '../tools/git.js';
import type { Helm } from '../tools/helm.js';
import { checkCharts } from './charts.js';
import { checkInputs } from './check-inputs.js';
import type { Inputs } from './inputs.js';
import type { Inspectors, MergeBase } from './merge-base.js';
import type { Task } from './selection.js';

/** What one chart, or all the releases or manifests of a run, had at the merge base. */
export interface FormerState {
  reports: ChartReport[];
  services: FormerService[];
  /** The findings about the run as a whole. */
  besides?: Finding[];
}

const isService = ({ kind, body }: Manifest): boolean => kind === 'Service' && body.apiVersion === 'v1';

/** A base that cannot be checked is no failure of the run. */
export function unchecked(label: string, error: unknown): FormerState {
  context().signal.throwIfAborted();
  if (!(error instanceof InputError)) throw error;
  return { reports: [failedReport(label, error)], services: [] };
}

export const notInGit = (): InputError =>
  new InputError('It is not kept in this git repository. Check the files that it is made from, or use a baseline.');

function servicesIn(renders: RenderedChart[]): FormerService[] {
  const all = renders.flatMap(({ resources, sourceMap }) =>
    resources.manifests.filter(isService).map((manifest) => ({ manifest, sourceMap })),
  );
  return uniqueBy(all, ({ manifest }) => `${manifest.namespace} ${manifest.name}`).map(({ manifest, sourceMap }) => {
    const { file, offset } = sourceMap.locate({ manifest, path: ['metadata', 'name'] }).position;
    return { name: manifest.name, namespace: manifest.namespace, file: file.name, line: positionAt(textOf(file), offset).line };
  });
}

/** Where each chart was. One that was not in its place may have been moved from where the change deletes a Chart.yaml. */
async function formerPlaces(helm: Helm, base: MergeBase, tasks: Task[]): Promise<Map<Task, string>> {
  const places = new Map<Task, string>();
  const added = new Map<Task, string>();
  for (const task of tasks) {
    if (task.location.kind === 'remote') continue;
    const { kind, path: now } = task.location;
    const place = base.placeOf(now);
    if (kindOf(kind === 'folder' ? path.join(place, 'Chart.yaml') : place)) places.set(task, place);
    else if (kind === 'folder') added.set(task, now);
  }
  if (!added.size) return places;
  const nameAt = async (folder: string): Promise<unknown> =>
    (await metadataIn(helm, folder).catch(() => undefined))?.metadata.name;
  const deleted = base.change.files.filter((file) => path.basename(file) === 'Chart.yaml' && !kindOf(file));
  const gone = await Promise.all(
    deleted.map((file) => base.placeOf(path.dirname(file))).map(async (place) => ({ place, name: await nameAt(place) })),
  );
  for (const [task, now] of added) {
    const name = await nameAt(now);
    const former = added.size === 1 && gone.length === 1 ? gone[0] : gone.find((each) => each.name === name);
    if (former?.name) places.set(task, former.place);
  }
  return places;
}

/** Leaves out the charts that are new. */
export async function chartsAtBase(helm: Helm, base: MergeBase, tasks: Task[]): Promise<Map<Task, FormerState>> {
  const places = await formerPlaces(helm, base, tasks);
  if (!places.size) return new Map();
  const services = new Map<string, FormerService[]>();
  const chart: Inspectors['chart'] = async (job, loaded) => {
    const { report, renders } = await checkChart(job, loaded);
    services.set(report.path, servicesIn(renders));
    return report;
  };
  return base.run({ chart }, async (session) => {
    // A chart that has moved is in this shard by its path of today.
    const { reports } = await checkCharts({ ...session, options: { ...session.options, shard: undefined } }, [
      ...places.values(),
    ]);
    const byPath = new Map(reports.map((report) => [report.path, report]));
    return new Map(
      [...places].flatMap(([task, place]) => {
        const report = byPath.get(displayPath(place));
        return report ? [[task, { reports: [report], services: services.get(report.path) ?? [] }]] : [];
      }),
    );
  });
}

/** The releases or the manifests of a run. Entries that the change adds have no past. */
export async function clustersAtBase(base: MergeBase, inputs: Inputs): Promise<FormerState> {
  if ([...inputs.releases, ...inputs.manifests].some((file) => file === '-' || !isVersioned(base.change, file))) throw notInGit();
  const [releases = [], manifests = []] = [inputs.releases, inputs.manifests].map((paths) =>
    paths.map((each) => base.placeOf(each)).filter(kindOf),
  );
  if (!releases.length && !manifests.length) return { reports: [], services: [] };
  const services: FormerService[] = [];
  const cluster: Inspectors['cluster'] = ({ resources }, destination) => {
    for (const { name, namespace, release, source } of resources.manifests.filter(isService))
      services.push({ name, namespace, destination, file: (release ?? source).replace(/#.*/, '') });
  };
  const { reports } = await base.run({ cluster }, (session) => checkInputs(session, { releases, manifests }));
  return { reports, services };
}
