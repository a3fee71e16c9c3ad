import { unique } from '../../base/text.js';
import type { Job } from '../../check/job.js';
import { unitOfManifests, type JudgeInCluster } from '../../check/unit.js';
import { manifestsIn, type Manifest } from '../../cluster/manifest.js';
import { emptyReport, type ChartReport } from '../../findings/chart-report.js';
import { scopeInManifests } from '../../findings/fingerprints.js';
import { withoutSuperseded } from '../../findings/merge.js';
import { redacted } from '../../findings/redact.js';
import { secretsOfRelease } from '../../findings/secret-sources.js';
import { toFindings } from '../../findings/to-findings.js';
import type { ClusterObject } from '../objects.js';
import { spanOf } from '../sites.js';
import type { SourceMap } from '../../sourcemap/source-map.js';
import { namingUnknowns, restsOnUnknown, reworded } from './secrets.js';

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
  const texts = unique([...objects.values()].flatMap((object) => object.secrets ?? []));
  const secrets = secretsOfRelease(texts, () => [
    settings.clusterDomain,
    ...manifests.flatMap(({ name, namespace }) => [name, namespace]),
  ]);
  const judged = judge(job, { ...unitOfManifests(manifests, sourceMap, settings), secrets });
  const violations = judged.violations
    .filter((violation) => violation.position !== NOWHERE && !restsOnUnknown(violation))
    .map((violation) =>
      reworded(violation, texts, violation.field?.manifest.kind === 'Secret' && violation.field.text !== undefined),
    );
  const kept = withoutSuperseded(violations);
  const findings = toFindings(
    { label: path, clean: namingUnknowns, scopeOf: scopeInManifests, hasBaseline: job.settings.hasBaseline },
    kept,
  );
  const report = {
    ...emptyReport(path, '', 'checked'),
    manifests: { count: objects.size, isDomainChecked: settings.clusterDomain !== undefined },
    findings: findings.map(({ finding }) => finding),
    usedIgnores: judged.usedIgnores,
    failOn: config.failOn,
  };
  return redacted(report, secrets);
}
