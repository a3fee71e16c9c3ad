import { asMap, asText, getIn, parsePath, setIn, type JsonMap } from '../../base/json.js';
import type { LoadedChart } from '../../chart/chart.js';
import { checkChart, type Check } from '../../check/check.js';
import type { Job } from '../../check/job.js';
import { overridesFor } from '../../check/moving-values.js';
import type { Manifest } from '../../cluster/manifest.js';
import { DEFAULT_DOMAIN } from '../../cluster/resources.js';
import type { Subject } from '../../facts/subject.js';
import type { LocatedViolation } from '../../findings/located.js';
import type { Context } from '../context.js';
import { UNKNOWN, type Release } from '../release.js';
import type { PostRender } from '../../render/experiment.js';
import { kustomizeRenderer, postRenderWith, type PostRenderer } from '../../render/post-render.js';
import { outsideLists } from '../../values/changes.js';
import { ReleaseValues, valuesFileOf } from './values.js';

/** A release with its chart, ready to render. */
export interface Installing {
  release: Release;
  job: Job;
  values: ReleaseValues;
  /** What is installed of a render, with further post-renderers after its own. */
  postRenderWith: (more: PostRenderer[]) => PostRender;
  /** The domain that the user named. Without one, no domain is a fault. */
  domain: string | undefined;
}

export interface CheckedRelease extends Installing {
  check: Check;
  /** The values that move the chart's own defaults to the domain. */
  toSet: JsonMap;
  /** The wrong domains that are left in a render with those. */
  beyondValues: LocatedViolation[];
  renders: number;
}

/** Tells a release from every other input of any run, as a baseline needs. */
export const pathOf = ({ site, cluster, namespace, name }: Release): string =>
  `${site.file.name}#${cluster && `${cluster.replace(/^\w+:\/\//, '')}:`}${namespace}/${name}`;

const isTest = ({ body }: Manifest): boolean =>
  /^\s*test(?:-\w+)?\s*$/.test(asText(getIn(body, ['metadata', 'annotations', 'helm.sh/hook'])));

export function installing({ helm, kustomize }: Context, base: Job, release: Release, chart: LoadedChart): Installing {
  const values = new ReleaseValues(release, chart);
  const domain = base.settings.clusterDomain;
  const postRenderers = release.postRenderers.map((settings) => kustomizeRenderer(helm, kustomize, settings));
  const hasUnknowns = release.unknowns.length > 0 || values.file.data.includes(UNKNOWN);
  const settings = {
    ...base.settings,
    releaseName: release.name,
    namespace: release.namespace,
    valuesFiles: [values.file],
    isReleaseNameGiven: true,
    isNamespaceGiven: true,
    isInstallation: true,
    explore: false,
    // A schema would refuse the stand-in for an unknown value, or its absence.
    skipSchemaValidation: base.settings.skipSchemaValidation || Boolean(release.skipsSchema) || hasUnknowns,
    kubeVersion: base.settings.kubeVersion ?? release.kubeVersion,
    apiVersions: [...base.settings.apiVersions, ...(release.apiVersions ?? [])],
    // A domain is what makes a check one of a single installation.
    clusterDomain: domain ?? DEFAULT_DOMAIN,
  };
  const installed =
    (more: PostRenderer[]): PostRender =>
    async (marked, renderPlain) => {
      const patched =
        (await postRenderWith(helm, [...postRenderers, ...more], release.namespace)?.(marked, renderPlain)) ?? marked;
      return patched.flatMap((manifest) =>
        release.runsTests || !isTest(manifest) ? { ...manifest, release: pathOf(release) } : [],
      );
    };
  return { release, values, domain, postRenderWith: installed, job: { ...base, settings, postRender: installed([]) } };
}

export const violationsOf = ({ findings }: Check): LocatedViolation[] => findings.flatMap(({ violations }) => violations);

/** A domain in the output that is not the cluster's, and that someone would act on. */
export const isWrongDomain = ({ subject, severity }: LocatedViolation): boolean =>
  subject.kind === 'domain' && !subject.facts.isClusterDomain && severity !== 'note';

/** Whether a wrong domain is an error for the installer. A spare name in a webhook's certificate is never looked at. */
export const breaksInstallation = ({ rule, subject }: LocatedViolation): boolean =>
  rule.severity === 'error' && !subject.facts.isSpareForApiServer;

export const withValues = (job: Job, values: JsonMap): Job => ({
  ...job,
  settings: { ...job.settings, valuesFiles: [...job.settings.valuesFiles, valuesFileOf('the values to set', values)] },
});

/** The overrides that these subjects show to be needed. What the release writes itself is edited where it stands. */
function valuesToSet(check: Check, subjects: Subject[], domain: string, written: JsonMap): JsonMap {
  const overrides = overridesFor(check, subjects, domain);
  const paths = subjects.flatMap(({ facts }) => [facts.keys].flat().map((key) => outsideLists(parsePath(asText(key)))));
  return paths.reduce<JsonMap>((tree, path) => {
    const value = getIn(overrides, path);
    return value === undefined || !path.length || getIn(written, path) ? tree : asMap(setIn(tree, path, value));
  }, {});
}

/** Renders the release as it is, and once more with the values that it lacks, to see that they do. */
export async function checkRelease(installation: Installing): Promise<CheckedRelease> {
  const { values, domain } = installation;
  // All else is judged later, against the whole cluster.
  const job = { ...installation.job, rules: installation.job.rules.filter(({ subject }) => subject === 'domain') };
  const check = await checkChart(job, values.loaded);
  const ofChart = (checked: Check): LocatedViolation[] =>
    violationsOf(checked).filter((violation) => domain && isWrongDomain(violation) && violation.position.file !== values.file);
  const movable = ofChart(check).filter(({ subject }) => subject.facts.origin !== 'template');
  const subjects = movable.map(({ subject }) => subject);
  const toSet = domain && movable.length ? valuesToSet(check, subjects, domain, values.values) : {};
  const after = Object.keys(toSet).length ? await checkChart(withValues(job, toSet), values.loaded) : undefined;
  const renders = check.report.renders + (after?.report.renders ?? 0);
  return after?.renders.length
    ? { ...installation, check, renders, toSet, beyondValues: ofChart(after) }
    : { ...installation, check, renders, toSet: {}, beyondValues: ofChart(check) };
}
