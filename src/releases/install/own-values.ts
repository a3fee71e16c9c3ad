import { asMap, isMap, type Json, type JsonMap } from '../../base/json.js';
import type { Job } from '../../check/job.js';
import { unitOfManifests, type JudgeInCluster } from '../../check/unit.js';
import type { Manifest } from '../../cluster/manifest.js';
import type { Finding } from '../../findings/finding.js';
import { withoutSuperseded } from '../../findings/merge.js';
import { secretsOfRelease } from '../../findings/secret-sources.js';
import { toFindings } from '../../findings/to-findings.js';
import type { SourceMap } from '../../sourcemap/source-map.js';
import { layerWith, mergedValues } from '../layers.js';
import type { Release } from '../release.js';
import { spanOf } from '../sites.js';
import { pathOf } from './render.js';
import { namingUnknowns, restsOnUnknown, reworded } from './secrets.js';

/** By Helm's convention, nothing reads the settings of a part that is switched off. */
function withoutDisabled(value: Json | undefined): Json {
  if (Array.isArray(value)) return value.map(withoutDisabled);
  if (!isMap(value)) return value ?? null;
  return value.enabled === false
    ? {}
    : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutDisabled(item)]));
}

/** The values of a release whose chart is not at hand, as a resource for the rules to read. */
export function valuesManifest(release: Release): Manifest {
  const { name, namespace } = release;
  const body: JsonMap = {
    kind: 'Values',
    metadata: { name, namespace },
    values: asMap(withoutDisabled(mergedValues(release.layers))),
  };
  return { source: pathOf(release), release: pathOf(release), kind: 'Values', name, namespace, body, pathInDocument: [] };
}

/** The domains and the full names that those values spell out. All else depends on what the chart makes of them. */
export function ownValuesFindings(
  job: Job,
  release: Release,
  manifest: Manifest,
  judge: JudgeInCluster,
): { findings: Finding[]; usedIgnores: number[] } {
  const { layers, secrets } = release;
  const sourceMap: SourceMap = {
    locate: ({ path: [, ...path], text, earlierInField }) => ({
      position: spanOf(layerWith(layers, path)?.trace(path) ?? release.site, text, earlierInField),
    }),
  };
  const rules = job.rules.filter(({ subject }) => subject === 'domain' || subject === 'host');
  const { violations, usedIgnores } = judge(
    { ...job, rules },
    {
      ...unitOfManifests([manifest], sourceMap, job.settings),
      secrets: secretsOfRelease(secrets, () => [release.name, release.namespace]),
    },
  );
  const shown = violations
    .filter(
      (violation) =>
        !restsOnUnknown(violation) && (violation.subject.kind === 'domain' || violation.field?.text?.includes('.svc')),
    )
    .map((violation) => reworded(violation, secrets, layerWith(layers, violation.field?.path.slice(1) ?? [])?.isSecret));
  const source = {
    label: pathOf(release),
    clean: namingUnknowns,
    scopeOf: (): string[] => [release.namespace, release.name],
    hasBaseline: job.settings.hasBaseline,
  };
  return { findings: toFindings(source, withoutSuperseded(shown)).map(({ finding }) => finding), usedIgnores };
}
