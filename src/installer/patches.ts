import { stringify } from 'yaml';
import { getIn, type JsonMap } from '../base/json.js';
import { Secrets } from '../base/secrets.js';
import { unique } from '../base/text.js';
import { checkChart, type Check } from '../check/check.js';
import type { Job } from '../check/job.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { LocatedViolation } from '../findings/located.js';
import { kustomizeRenderer, type PostRenderer } from '../render/post-render.js';
import type { Kustomize } from '../tools/kustomize.js';
import { Confidential } from './confidential.js';
import { domainPatches, fieldKey } from './domain-patches.js';
import { assumptionsOf } from './naming.js';
import { checkAndMove, YAML_STYLE, type Moving } from './values.js';
import { isWrongDomain, violationsOf, withReasons } from './wrong-domains.js';

export interface Patching extends Moving {
  kustomize: Kustomize;
  /** The post-rendering of an installation with these settings: its own, and then `more`. */
  postRenderWith: (more: PostRenderer[], namespace: string) => Job['postRender'];
  /** Besides those of the chart's check. */
  secrets?: Secrets;
}

interface Patched {
  patches: JsonMap[];
  /** What to know before using them. */
  remarks: string[];
  /** Of a render with them. */
  report: ChartReport;
}

const isHook = ({ body }: Manifest): boolean => Boolean(getIn(body, ['metadata', 'annotations', 'helm.sh/hook']));

/** Patches what values cannot mend, and has kustomize apply the patches to see that they do. */
async function patch(patching: Patching): Promise<Patched> {
  const { loaded, domain, kustomize, postRenderWith } = patching;
  const moved = await checkAndMove(patching);
  let { renders } = moved;
  const check = async (changes: Partial<Job['settings']>, more: PostRenderer[] = []): Promise<Check> => {
    const settings = { ...moved.job.settings, ...changes };
    const result = await checkChart({ ...moved.job, settings, postRender: postRenderWith(more, settings.namespace) }, loaded);
    renders += result.report.renders;
    return result;
  };
  const manifestsWith = async (changes: Partial<Job['settings']>): Promise<Manifest[]> =>
    (await check(changes)).renders[0]?.resources.manifests ?? [];

  const [render] = moved.check.renders;
  const wrong = violationsOf(moved.check).filter(isWrongDomain);
  const needsValues = Object.keys(moved.values).length ? ['Set the values of --print-values too.'] : [];
  if (!render || !wrong.length) return { patches: [], remarks: needsValues, report: { ...moved.check.report, renders } };
  const secrets = new Secrets(moved.check.secrets, patching.secrets ?? new Secrets());
  const [again, ...elsewhere] = await Promise.all([
    manifestsWith({}),
    ...assumptionsOf(moved.job.settings).map(async (assumption) => ({
      assumption,
      manifests: await manifestsWith(assumption.other),
    })),
  ]);
  const { patches, refused } = domainPatches(wrong, {
    domain,
    again,
    elsewhere,
    confidential: new Confidential(render, secrets),
  });

  const after = patches.length ? await check({}, [kustomizeRenderer(moved.job.helm, kustomize, { patches })]) : moved.check;
  const reasonFor = (left: LocatedViolation): string =>
    (left.subject.facts.origin === 'template' ? undefined : moved.reasonFor(left)) ??
    (left.field && refused.get(fieldKey(left.field))) ??
    'No patch mends it: only a change to the chart will do.';
  const hooks = wrong.flatMap(({ field }) =>
    field && isHook(field.manifest) && !refused.has(fieldKey(field)) ? [field.manifest] : [],
  );
  const remarks = [
    ...needsValues,
    ...hooks.map(
      (hook) => `${resourceName(hook)} is a hook. Post-renderers see hooks only from Helm 4 and helm-controller 1.6 on.`,
    ),
    ...violationsOf(after)
      .filter(isWrongDomain)
      .map(
        (left) => `Not mended: ${left.field ? resourceName(left.field.manifest) : left.position.file.name}. ${reasonFor(left)}`,
      ),
  ];
  return { patches, remarks: unique(remarks).map(secrets.hide), report: { ...withReasons(after, reasonFor), renders } };
}

const asComments = (lines: string[]): string =>
  lines.map((line) => `# ${line.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ')}\n`).join('');

/** `--print-patch` for one chart: the `patches` of a kustomization, and the report of a render with them. */
export async function chartPatch(patching: Patching): Promise<{ text: string; report: ChartReport }> {
  const { patches, remarks, report } = await patch(patching);
  return { text: report.status === 'failed' ? '' : asComments(remarks) + stringify({ patches }, YAML_STYLE), report };
}

/** `--print-patch` for one release: an entry for its `postRenderers`. */
export async function releasePatch(patching: Patching, heading: string, isSubstituted?: boolean): Promise<string> {
  const { patches, remarks } = await patch(patching);
  const text = stringify({ postRenderers: patches.length ? [{ kustomize: { patches } }] : [] }, YAML_STYLE);
  // Flux would take a script's variables for its own.
  const escaped = isSubstituted ? text.replace(/\$(?=[{$])/g, '$$$$') : text;
  return `---\n${asComments([heading, ...remarks])}${escaped}`;
}
