import { stringify } from 'yaml';
import { asMap, getIn, mergeValues, type JsonMap } from '../base/json.js';
import { unique } from '../base/text.js';
import type { LoadedChart } from '../chart/chart.js';
import { checkChart, type Check } from '../check/check.js';
import type { Job } from '../check/job.js';
import { overridesFor } from '../check/moving-values.js';
import { resourceName } from '../cluster/manifest.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import { redactor, type Redact } from '../findings/redact.js';
import { breaksInstallation, isWrongDomain, violationsOf, withValues, type CheckedRelease } from '../releases/install/render.js';
import { secretsOf } from '../releases/install/placing.js';
import { kustomizeRenderer, type PostRenderer } from '../render/post-render.js';
import type { Kustomize } from '../tools/kustomize.js';
import { domainPatches, fieldKey, YAML_STYLE } from './domain-patches.js';

export interface Mending {
  job: Job;
  loaded: LoadedChart;
  domain: string;
  kustomize: Kustomize;
  /** The installation's own post-rendering, and then these. */
  postRenderWith: (more: PostRenderer[]) => Job['postRender'];
  hide: Redact;
}

export interface Mended {
  /** The patches are for a render with further values. */
  isMoved: boolean;
  patches: JsonMap[];
  /** What to know before using them. */
  remarks: string[];
  /** The wrong domains that neither mends, each with the reason as its advice. */
  left: Finding[];
  /** Of a render with both. */
  report: ChartReport;
}

const asComments = (lines: string[]): string =>
  lines.map((line) => `# ${line.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ')}\n`).join('');

/** Patches what values cannot mend, and has kustomize apply the patches to see that they do. */
async function mend({ job, loaded, domain, kustomize, postRenderWith, hide }: Mending, before: Check): Promise<Mended> {
  const checks = [before];
  const check = async (changed: Job): Promise<Check> => {
    const result = await checkChart(changed, loaded);
    checks.push(result);
    return result;
  };
  const movable = violationsOf(before).filter(
    (violation) => isWrongDomain(violation) && violation.subject.facts.origin !== 'template',
  );
  const subjects = movable.map(({ subject }) => subject);
  const values = movable.length ? overridesFor(before, subjects, domain) : {};
  const moved = movable.length ? withValues(job, values) : job;
  const unpatched = movable.length ? await check(moved) : before;
  const wrong = violationsOf(unpatched).filter(isWrongDomain);
  const again = wrong.length ? (await check(moved)).renders[0] : undefined;
  const { patches, refused } = domainPatches(wrong, {
    domain,
    again: again?.resources.manifests ?? [],
    values: (again?.set.layers ?? []).map((layer) => asMap(layer.values)).reduce(mergeValues, {}),
    isSecret: (text) => hide(text) !== text,
  });

  const postRender = postRenderWith([kustomizeRenderer(job.helm, kustomize, { patches })]);
  const after = patches.length ? await check({ ...moved, postRender }) : unpatched;
  const left = after.findings.filter(({ violations }) => violations.some(isWrongDomain));
  for (const { finding, violations } of left) {
    const [reason] = violations.flatMap(({ field }) => (field && refused.get(fieldKey(field))) ?? []);
    finding.advice = reason ?? 'No patch mends it: only a change to the chart will do.';
    if (violations.some(breaksInstallation)) finding.severity = 'error';
  }
  const renders = checks.reduce((sum, { report }) => sum + report.renders, 0);
  const hooks = wrong.flatMap(({ field }) =>
    field && getIn(field.manifest.body, ['metadata', 'annotations', 'helm.sh/hook']) ? [resourceName(field.manifest)] : [],
  );
  const remarks = unique(hooks).map(
    (hook) => `${hook} is a hook. Post-renderers see hooks only from Helm 4 and helm-controller 1.6 on.`,
  );
  return {
    patches,
    remarks,
    isMoved: Object.keys(values).length > 0,
    left: left.map(({ finding }) => finding),
    report: { ...after.report, renders },
  };
}

/** `--print-patch` for one chart: the `patches` of a kustomization, and the report of a render with them. */
export async function chartPatch(mending: Omit<Mending, 'hide'>): Promise<{ text: string; report: ChartReport }> {
  const { job, loaded } = mending;
  const before = await checkChart(job, loaded);
  if (!before.renders.length) return { text: '', report: before.report };
  const { isMoved, patches, remarks, report } = await mend({ ...mending, hide: redactor(job.settings, loaded.top) }, before);
  const note = asComments([...(isMoved ? ['Set the values of --print-values too.'] : []), ...remarks]);
  return { text: report.status === 'failed' ? '' : note + stringify({ patches }, YAML_STYLE), report };
}

/** `--print-patch` for one release: an entry for its `postRenderers`, or nothing if it needs none. */
export async function releasePatch(checked: CheckedRelease, kustomize: Kustomize): Promise<string> {
  const { release, job, values, domain, postRenderWith, check, beyondValues } = checked;
  if (!domain || !beyondValues.length) return '';
  const { hide } = secretsOf(checked);
  const { patches, remarks, left } = await mend({ job, loaded: values.loaded, domain, kustomize, postRenderWith, hide }, check);
  const comments = [
    `${release.namespace}/${release.name}, in ${release.site.file.name}`,
    ...remarks.map(hide),
    ...left.map(({ resources: [resource], advice }) => hide(`Not mended: ${resource?.kind}/${resource?.name}. ${advice}`)),
  ];
  const text = stringify({ postRenderers: patches.length ? [{ kustomize: { patches } }] : [] }, YAML_STYLE);
  // Flux would take a script's variables for its own.
  const escaped = release.isSubstituted ? text.replace(/\$(?=[{$])/g, '$$$$') : text;
  return `---\n${asComments(comments)}${escaped}`;
}
