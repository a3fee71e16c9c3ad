import { groupBy } from '../base/collections.js';
import type { SubjectListener } from '../check/assessor.js';
import type { Job } from '../check/job.js';
import { Resources } from '../cluster/resources.js';
import { subjectsOf } from '../facts/collect.js';
import { writtenDomainSubjects } from '../facts/domains.js';
import { AS_WRITTEN, type Installation } from '../facts/installation.js';
import { emptyReport, type ChartReport } from '../findings/chart-report.js';
import { scopeInManifests } from '../findings/fingerprints.js';
import { Ignores } from '../findings/ignores.js';
import { applyConfig } from '../findings/levels.js';
import { locate, type LocatedViolation } from '../findings/located.js';
import { withoutSuperseded } from '../findings/merge.js';
import { problemOf } from '../findings/problems.js';
import { toFindings } from '../findings/to-findings.js';
import { readManifests, type ManifestFile } from '../inputs/manifests.js';
import { judge } from '../rules/judge.js';
import type { SourceMap } from '../sourcemap/source-map.js';
import { YamlMap } from '../sourcemap/yaml-map.js';

/** The violations in resources that no chart stands behind, before ignores and levels. */
export function judgeResources(
  { rules, settings }: Job,
  cluster: Pick<Installation, 'resources' | 'isKnownWhole' | 'isAcrossReleases'>,
  sourceMap: SourceMap,
  listener?: SubjectListener,
): LocatedViolation[] {
  const installation = {
    ...cluster,
    provenance: AS_WRITTEN,
    clusterDomain: settings.clusterDomain,
    kubeVersion: settings.kubeVersion,
  };
  const subjects = [...writtenDomainSubjects(installation), ...subjectsOf(installation)];
  for (const subject of subjects) listener?.(subject, null);
  return judge(rules, subjects, 'manifests').map((violation) => locate(violation, sourceMap));
}

/** Checks the files as one cluster, and gives a report for each. */
export async function checkManifests(job: Job, paths: string[], listener?: SubjectListener): Promise<ChartReport[]> {
  const { helm, settings, config } = job;
  const files: ManifestFile[] = [];
  for (const written of paths) files.push(await readManifests(helm, written, settings.namespace));
  const documents = new Map(files.flatMap((file) => [...file.documents]));
  const sourceMap = new YamlMap(documents);
  const resources = new Resources([...documents.keys()], settings.namespace);
  const ignores = new Ignores(config);
  const violations = withoutSuperseded(applyConfig(ignores, judgeResources(job, { resources }, sourceMap, listener)));
  const byFile = groupBy(violations, ({ position }) => position.file.name);

  return files.map(({ name, documents: own, errors }) => {
    const source = { label: name, clean: (text: string): string => text, scopeOf: scopeInManifests, hasBaseline: false };
    return {
      ...emptyReport(name, '', !own.size ? 'failed' : errors.length ? 'incomplete' : 'checked'),
      manifests: { count: own.size, isDomainChecked: settings.clusterDomain !== undefined },
      isUnchecked: errors.length > 0,
      problems: errors.map((error) => problemOf(error)),
      findings: toFindings(source, byFile.get(name) ?? []).map(({ finding }) => finding),
      usedIgnores: [...ignores.usedEntries],
      failOn: config.failOn,
    };
  });
}
