import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { displayPath, isInside, kindOf, realPath } from '../base/paths.js';
import { unique } from '../base/text.js';
import type { Settings } from '../config/settings.js';
import type { ChartReport } from '../findings/chart-report.js';
import { compareWithBase, lostServiceOf, type Comparison, type FormerService } from '../findings/comparison.js';
import type { Finding } from '../findings/finding.js';
import { isReleaseReport } from '../findings/release-report.js';
import { pathsReadBy } from '../inputs/affected.js';
import { changeSince, isVersioned, type GitChange } from '../tools/git.js';
import { chartsAtBase, clustersAtBase, notInGit, unchecked, type FormerState } from './base-check.js';
import { checkInputs } from './check-inputs.js';
import type { Checked } from './conclude.js';
import type { Inputs } from './inputs.js';
import { MergeBase } from './merge-base.js';
import { selectCharts, type Task } from './selection.js';
import type { Session } from './session.js';

const MAX_FILES_NAMED = 3;

/** Checks the merge base with `ref`, then the working tree, and tells which findings the base has too. */
export async function checkChange(session: Session, inputs: Inputs, ref: string): Promise<Checked> {
  const { options, flags, hooks } = session;
  if (hooks.inspect || options.live)
    throw new InputError('--new-since compares the findings of two commits. Drop it, or select charts with --changed-since.');
  const change = await changeSince(ref);
  const base = await MergeBase.open(session, change);
  const selection = inputs.charts && (await selectCharts(session, inputs.charts, change));
  const ofCharts = await formerCharts(session, base, selection?.tasks ?? []);
  const ofClusters = inputs.releases.length || inputs.manifests.length ? await formerClusters(base, inputs) : undefined;

  const knowing = (task: Task): Task => ({
    ...task,
    job: { ...task.job, settings: { ...task.job.settings, formerServices: namesOf(ofCharts.get(task.location.label)) } },
  });
  const checked = await checkInputs(
    { ...session, flags: { ...flags, formerServices: namesOf(ofClusters) } },
    inputs,
    selection && { ...selection, tasks: selection.tasks.map(knowing) },
  );

  const comparison: Comparison = { ref, old: new Set(), mended: [], notices: [] };
  const isOfCluster = (report: ChartReport): boolean => report.manifests !== undefined || isReleaseReport(report) || !selection;
  const stateOf = (report: ChartReport): FormerState | undefined =>
    isOfCluster(report) ? ofClusters : ofCharts.get(report.path);
  for (const [former, reports] of groupBy(checked.reports, stateOf)) if (former) compare(comparison, change, reports, former);
  // They are about the config, and so are old unless that has changed.
  for (const finding of checked.besides ?? []) if (!change.files.includes(realPath(finding.file))) comparison.old.add(finding);
  return { ...checked, comparison };
}

/** Without their places, which would keep the cache from answering. */
const namesOf = (former: FormerState | undefined): Settings['formerServices'] =>
  former?.services.map(({ name, namespace, destination }) => ({ name, namespace, destination }));

/** By the label of each chart that is not new. */
async function formerCharts({ helm, options }: Session, base: MergeBase, tasks: Task[]): Promise<Map<string, FormerState>> {
  const { change } = base;
  const states = new Map<string, FormerState>();
  const versioned = tasks.filter(({ location }) => location.kind !== 'remote' && isVersioned(change, location.path));
  for (const { location } of tasks.filter((task) => !versioned.includes(task)))
    states.set(location.label, unchecked(location.label, notInGit()));
  const check = async (some: Task[], paths: () => Promise<string[]>): Promise<void> => {
    try {
      if (!some.length) return;
      await base.fill(await paths());
      for (const [{ location }, state] of await chartsAtBase(helm, base, some)) states.set(location.label, state);
    } catch (error) {
      for (const { location } of some) states.set(location.label, unchecked(location.label, error));
    }
  };
  // A repository may be large and its charts small. Most often the base reads no more than they do now.
  const readNow = (task: Task): Promise<string[]> => pathsReadBy(task, options).catch(() => [change.root]);
  await check(versioned, async () => [...change.files, ...(await Promise.all(versioned.map(readNow))).flat()]);
  const hasFailed = ({ location }: Task): boolean => states.get(location.label)?.reports[0]?.status === 'failed';
  const lacksSomething = ({ location }: Task): boolean =>
    change.files.some((file) => /(?:Chart|requirements)\.yaml$/.test(file)) &&
    states.get(location.label)?.reports[0]?.status === 'incomplete';
  await check(
    versioned.filter((task) => hasFailed(task) || lacksSomething(task)),
    async () => [change.root],
  );
  return states;
}

async function formerClusters(base: MergeBase, inputs: Inputs): Promise<FormerState> {
  try {
    await base.fill([base.change.root]);
    return await clustersAtBase(base, inputs);
  } catch (error) {
    return unchecked('', error);
  }
}

/** A release is the same one wherever its file lies, and so is a plain resource. */
function identityOf(report: ChartReport): string {
  if (!isReleaseReport(report)) return '';
  const { cluster, namespace, name } = report.release;
  return [cluster, namespace, name].join('\n');
}

function compare(comparison: Comparison, change: GitChange, reports: ChartReport[], former: FormerState): void {
  const formerReports = groupBy(former.reports, identityOf);
  const lostService = lostServiceOf(former.services);
  // A release that does not render now may well have its Service still. It fails the run by itself.
  const unrendered = new Set(
    reports.filter(isReleaseReport).flatMap(({ status, release }) => (status === 'failed' ? release.namespace : [])),
  );
  for (const [identity, own] of groupBy(reports, identityOf)) {
    const then = formerReports.get(identity) ?? [];
    const now = own.flatMap(({ findings }) => findings);
    const thenFindings = then.flatMap(({ status, findings }) => (status === 'failed' ? [] : findings));
    const { old, gone, widened } = compareWithBase(now, thenFindings, former.services);
    for (const finding of old) comparison.old.add(finding);
    for (const [finding, ways] of widened) finding.message += ` At ${change.ref}, it did not break with ${ways.join(' or ')}.`;
    if (own.every(({ status, boundHit }) => status === 'checked' && !boundHit)) comparison.mended.push(...gone);
    for (const finding of now.filter((each) => !comparison.old.has(each))) {
      const service = lostService(finding);
      if (service && unrendered.has(service.namespace)) comparison.old.add(finding);
      else if (service) explainLoss(finding, service, change);
    }
  }
  const troubled = former.reports.filter(({ isUnchecked, status }) => isUnchecked || status === 'failed');
  for (const { path, status, problems } of troubled) {
    const outcome =
      status === 'failed' ? 'could not be checked, so all of its findings count as new' : 'was checked only in part';
    comparison.notices.push(`At the merge base, ${path || reports[0]?.path} ${outcome}: ${problems[0]?.message ?? ''}`);
  }
}

/** Names the change that took a finding's Service away. */
function explainLoss(finding: Finding, { file, line }: FormerService, { ref, files }: GitChange): void {
  const own = files.filter((changed) => changed === realPath(file));
  const inChart = files.filter((changed) => isInside(realPath(finding.chart), changed));
  const suspects = (own.length ? own : inChart).map(displayPath);
  const culprit =
    suspects.length && suspects.length <= MAX_FILES_NAMED ? `the change to ${unique(suspects).join(', ')}` : 'this change';
  finding.message += ` At ${ref}, ${file}${line ? `:${line}` : ''} made that Service, and ${culprit} takes it away.`;
  if (kindOf(file) === 'file')
    finding.related = [...(finding.related ?? []), { file, line: line ?? 1, message: 'The Service was made here.' }];
}
