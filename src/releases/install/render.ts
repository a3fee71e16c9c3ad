import { asText, formatPath, getIn, type JsonMap, type Path } from '../../base/json.js';
import type { LoadedChart } from '../../chart/chart.js';
import { checkChart, type Check } from '../../check/check.js';
import type { Job } from '../../check/job.js';
import type { Manifest } from '../../cluster/manifest.js';
import type { LocatedViolation } from '../../findings/located.js';
import { keysOf } from '../../installer/overrides.js';
import { moveWithValues } from '../../installer/values.js';
import { isWrongDomain, violationsOf } from '../../installer/wrong-domains.js';
import type { ReaderContext } from '../context.js';
import { UNKNOWN, type Release } from '../release.js';
import type { PostRender } from '../../render/experiment.js';
import { kustomizeRenderer, postRenderWith, type PostRenderer } from '../../render/post-render.js';
import { outsideLists } from '../../values/changes.js';
import { ReleaseValues } from './values.js';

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

export const resourceKey = ({ kind, namespace, name }: Manifest): string => `${kind} ${namespace}/${name}`;

/** What the release's tool makes of a resource that Helm has rendered: it may leave it out, or put it in another namespace. */
function applied(release: Release, rendered: Manifest): Manifest[] {
  const hook = asText(getIn(rendered.body, ['metadata', 'annotations', 'helm.sh/hook']));
  const namespace = asText(getIn(rendered.body, ['metadata', 'namespace'])) || (release.defaultNamespace ?? rendered.namespace);
  const manifest = { ...rendered, namespace, release: pathOf(release) };
  const isSkipped = /^\s*test(?:-\w+)?\s*$/.test(hook) ? !release.runsTests : hook && release.skipsHooks;
  return isSkipped || release.replaced?.includes(resourceKey(manifest)) ? [] : [manifest];
}

export function installing({ helm, kustomize }: ReaderContext, base: Job, release: Release, chart: LoadedChart): Installing {
  const values = new ReleaseValues(release, chart);
  const domain = base.settings.clusterDomain;
  const postRenderers = release.postRenderers.map((settings) => kustomizeRenderer(helm, kustomize, settings));
  if (release.rebuild) postRenderers.push(release.rebuild.render);
  const hasUnknowns = release.unknowns.length > 0 || values.file.data.includes(UNKNOWN);
  const settings = {
    ...base.settings,
    releaseName: release.name,
    namespace: release.namespace,
    valuesFiles: [values.file],
    setFlags: [],
    isReleaseNameGiven: true,
    isNamespaceGiven: true,
    isInstallation: true,
    explore: false,
    // A schema would refuse the stand-in for an unknown value, or its absence.
    skipSchemaValidation: base.settings.skipSchemaValidation || Boolean(release.skipsSchema) || hasUnknowns,
    kubeVersion: base.settings.kubeVersion ?? release.kubeVersion,
    apiVersions: [...base.settings.apiVersions, ...(release.apiVersions ?? [])],
  };
  const installed =
    (more: PostRenderer[]): PostRender =>
    async (marked, renderPlain) => {
      const patched =
        (await postRenderWith(helm, [...postRenderers, ...more], release.namespace)?.(marked, renderPlain)) ?? marked;
      return patched.flatMap((manifest) => applied(release, manifest));
    };
  return { release, values, domain, postRenderWith: installed, job: { ...base, settings, postRender: installed([]) } };
}

/** Renders the release as it is, and once more with the values that it lacks, to see that they do. */
export async function checkRelease(installation: Installing): Promise<CheckedRelease> {
  const { values, domain } = installation;
  // All else is judged later, against the whole cluster.
  const job = { ...installation.job, rules: installation.job.rules.filter(({ subject }) => subject === 'domain') };
  const check = await checkChart(job, values.loaded);
  const ofChart = (checked: Check): LocatedViolation[] =>
    violationsOf(checked).filter((violation) => domain && isWrongDomain(violation) && violation.position.file !== values.file);
  const subjects = ofChart(check).map(({ subject }) => subject);
  // Only the keys that a finding names. What the release writes itself is edited where it stands.
  const named = new Set(subjects.flatMap(keysOf).map((key) => formatPath(outsideLists(key))));
  const isWanted = (key: Path): boolean => named.has(formatPath(key)) && !getIn(values.values, key);
  const moved = await moveWithValues({ job, loaded: values.loaded, domain: domain ?? '' }, check, subjects, isWanted);
  const { renders } = moved;
  return moved.check.renders.length
    ? { ...installation, check, renders, toSet: moved.values, beyondValues: ofChart(moved.check) }
    : { ...installation, check, renders, toSet: {}, beyondValues: ofChart(check) };
}
