import { dump } from 'js-yaml';
import { remember } from '../base/collections.js';
import { context } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { asMap } from '../base/json.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { isClusterWide, readLiveCluster, type LiveCluster, type Refusal } from '../inputs/live.js';
import type { SourceMap } from '../sourcemap/source-map.js';
import { YamlMap } from '../sourcemap/yaml-map.js';
import { Kubectl } from '../tools/kubectl.js';
import type { Checked } from './conclude.js';
import { checkGroups } from './manifests.js';
import type { Session } from './session.js';
import { baselineOf } from './settings.js';

/** Without these, little is checked. */
const ESSENTIAL_KINDS = ['Service', 'Pod'];

/** Each resource is a file of its own, `NAMESPACE/Kind/name`, which is written out only when a finding points into it. */
function liveSourceMap(): SourceMap {
  const maps = new Map<Manifest, YamlMap>();
  const mapOf = (manifest: Manifest): YamlMap => {
    const text = dump(manifest.body, { lineWidth: -1, noArrayIndent: true, skipInvalid: true });
    const name = `${isClusterWide(manifest) ? '' : `${manifest.namespace}/`}${resourceName(manifest)}`;
    return new YamlMap(new Map([[manifest, { file: { name, data: Buffer.from(text), encoding: 'utf8' }, start: 0, text }]]));
  };
  return { locate: (field) => remember(maps, field.manifest, () => mapOf(field.manifest)).locate(field) };
}

function whatWasHidden({ refusals, isCorefileHidden }: LiveCluster, isNarrowed: boolean, hasDomain: boolean): string[] {
  const names = (some: Refusal[]): string =>
    some.map(({ resource }) => resource.replace(/\.(?:apps|batch|.*k8s\.io)$/, '')).join(', ');
  const [nowhere, atHome] = [refusals.filter(({ listedIn }) => !listedIn), refusals.filter(({ listedIn }) => listedIn)];
  const home = atHome[0]?.listedIn;
  return [
    nowhere.length > 0 && `This user may not list ${names(nowhere)}. Nothing is called absent for lack of them.`,
    home &&
      `This user may list ${names(atHome)} only in the namespace ${home}, so no name in another is called absent.` +
        (isNarrowed ? '' : ` To check that namespace alone, add -n ${home}.`),
    isCorefileHidden && !hasDomain && "This user may not read CoreDNS's config. Name the cluster's domain with --cluster-domain.",
  ].filter((message) => typeof message === 'string');
}

/** Checks the cluster of Helm's kube context. With a namespace given, only its findings are reported. */
export async function checkLive(session: Session): Promise<Checked> {
  const { helm, jobs, flags, options, hooks } = session;
  if (options.paths.length)
    throw new InputError(`--live reads the cluster, and takes no path. Check ${options.paths[0]} in a run of its own.`);
  const job = await jobs.forManifests(helm, flags, '.');
  const baseline = baselineOf([job], options);
  const kubectl = await Kubectl.open(helm.scratch, options.timeout);
  const narrowedTo = options.namespace;
  const home = narrowedTo ?? (context().env.HELM_NAMESPACE || kubectl.contextNamespace);
  hooks.onProgress?.(`Listing the resources of ${kubectl.contextName}`);
  const live = await readLiveCluster(kubectl, home, narrowedTo !== undefined);
  const { manifests, refusals } = live;

  const isReported = ({ body }: Manifest): boolean => !narrowedTo || asMap(body.metadata).namespace === narrowedTo;
  const own = manifests.filter(isReported);
  const mayLack = (kind: string, namespace: string): boolean =>
    /^(?:Secret|RoleBinding)$/.test(kind) || refusals.some((each) => each.kind === kind && each.listedIn !== namespace);
  const isUnchecked = ESSENTIAL_KINDS.some((kind) => mayLack(kind, narrowedTo ?? '*'));
  if (!own.length && !isUnchecked)
    throw new InputError(`The namespace ${home} of ${kubectl.contextName} holds nothing to check. Check the name after -n.`);
  const group = {
    name: kubectl.contextName,
    manifests: own,
    sourceMap: liveSourceMap(),
    errors: whatWasHidden(live, narrowedTo !== undefined, job.settings.clusterDomain !== undefined).map(
      (message) => new InputError(message),
    ),
    isUnchecked,
  };
  const besides = manifests.filter((manifest) => !isReported(manifest));
  return { reports: checkGroups(job, [group], hooks, { besides, mayLack }), jobs: [job], baseline };
}
