import { unique } from '../base/text.js';
import type { Job } from '../check/job.js';
import { manifestsIn, type Manifest } from '../cluster/manifest.js';
import { emptyReport, type ChartReport } from '../findings/chart-report.js';
import { scopeInManifests } from '../findings/fingerprints.js';
import { Ignores } from '../findings/ignores.js';
import { applyConfig } from '../findings/levels.js';
import { withoutSuperseded } from '../findings/merge.js';
import { toFindings } from '../findings/to-findings.js';
import type { ClusterObject } from '../releases/objects.js';
import { spanOf } from '../releases/sites.js';
import type { SourceMap } from '../sourcemap/source-map.js';
import { judgeResources } from './check-manifests.js';
import { among, type Neighbours } from './release-names.js';
import { restsOnUnknown, Secrets } from './release-secrets.js';

const NOWHERE = { file: { name: '', data: Buffer.alloc(0), encoding: 'utf8' }, offset: 0, length: 0 } as const;

export function asManifests(objects: ClusterObject[], source: string, namespace: string): Map<Manifest, ClusterObject> {
  return new Map(
    objects.flatMap((object) =>
      manifestsIn(object.body, { source, namespace: object.defaultNamespace || namespace }).map((manifest) => [manifest, object]),
    ),
  );
}

/** Checks the resources that a repository applies as they are, beside its releases. */
export function manifestsReport(
  job: Job,
  path: string,
  objects: Map<Manifest, ClusterObject>,
  neighbours: Neighbours,
): ChartReport {
  const { config, settings } = job;
  const sourceMap: SourceMap = {
    locate: ({ manifest, path: field, text, earlierInField }) => {
      const site = objects.get(manifest)?.trace(field);
      return { position: site ? spanOf(site, text, earlierInField) : NOWHERE };
    },
  };
  const manifests = [...objects.keys()];
  const isPublic = (word: string): boolean =>
    word === settings.clusterDomain || manifests.some(({ namespace }) => namespace === word);
  const secrets = new Secrets(unique([...objects.values()].flatMap((object) => object.secrets ?? [])), isPublic);
  const violations = judgeResources(job, among(manifests, neighbours, 'default'), sourceMap)
    .filter((violation) => violation.position !== NOWHERE && !restsOnUnknown(violation))
    .map((violation) =>
      secrets.reworded(violation, violation.field?.manifest.kind === 'Secret' && violation.field.text !== undefined),
    );
  const ignores = new Ignores(config);
  const kept = withoutSuperseded(applyConfig(ignores, violations));
  const findings = toFindings({ label: path, clean: secrets.hide, scopeOf: scopeInManifests, hasBaseline: false }, kept);
  return {
    ...emptyReport(path, '', 'checked'),
    manifests: { count: objects.size, isDomainChecked: settings.clusterDomain !== undefined },
    findings: findings.map((backed) => secrets.withSafeExcerpt(backed)),
    usedIgnores: [...ignores.usedEntries],
    failOn: config.failOn,
  };
}
