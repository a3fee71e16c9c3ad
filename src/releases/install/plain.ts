import { unique } from '../../base/text.js';
import type { Job } from '../../check/job.js';
import { unitOfManifests, type JudgeInCluster } from '../../check/unit.js';
import { manifestsIn, type Manifest } from '../../cluster/manifest.js';
import { emptyReport, type ChartReport } from '../../findings/chart-report.js';
import { scopeInManifests } from '../../findings/fingerprints.js';
import { withoutSuperseded } from '../../findings/merge.js';
import { toFindings } from '../../findings/to-findings.js';
import type { ClusterObject } from '../objects.js';
import { spanOf } from '../sites.js';
import type { SourceMap } from '../../sourcemap/source-map.js';
import { restsOnUnknown, Secrets } from './secrets.js';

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
  judge: JudgeInCluster,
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
  const judged = judge(job, unitOfManifests(manifests, sourceMap, settings));
  const violations = judged.violations
    .filter((violation) => violation.position !== NOWHERE && !restsOnUnknown(violation))
    .map((violation) =>
      secrets.reworded(violation, violation.field?.manifest.kind === 'Secret' && violation.field.text !== undefined),
    );
  const kept = withoutSuperseded(violations);
  const findings = toFindings({ label: path, clean: secrets.hide, scopeOf: scopeInManifests, hasBaseline: false }, kept);
  return {
    ...emptyReport(path, '', 'checked'),
    manifests: { count: objects.size, isDomainChecked: settings.clusterDomain !== undefined },
    findings: findings.map((backed) => secrets.withSafeExcerpt(backed)),
    usedIgnores: judged.usedIgnores,
    failOn: config.failOn,
  };
}
