import { formatPath, getIn } from '../base/json.js';
import type { ChartLocation } from '../chart/chart.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { literalOf } from '../domain/domain-subjects.js';
import { inForm } from '../domain/domain-values.js';
import { OTHER_DOMAIN } from '../domain/literal-routes.js';
import { templateArgs, valuesFlag } from '../render/helm-flags.js';
import { keysTestedBy } from '../template/predict.js';
import { shownUrl } from '../tools/credentials.js';
import { remoteFlags } from '../tools/download.js';
import { changeFlags, type Change } from '../values/changes.js';
import { exploredSet } from '../values/values-set.js';
import type { Finding } from './finding.js';
import type { LocatedViolation } from './located.js';

export type Reproduction = Pick<Finding, 'reproduce' | 'seenWith' | 'reproduceNeeds'>;

export const NO_REPRODUCTION: Reproduction = { reproduce: null, seenWith: [], reproduceNeeds: [] };

function chartArgs(location: ChartLocation): string[] {
  if (location.kind !== 'remote') return [location.label.startsWith('-') ? `./${location.label}` : location.label];
  return [location.remote.name, ...remoteFlags(location.remote)].map(shownUrl);
}

/** Our render had a probe in each domain value. Where a branch on the way depends on that, the command needs one too. */
function probeChanges({ domains, program }: ChartAnalysis, { subject, guards, set }: LocatedViolation): Change[] {
  if (!literalOf(subject) || subject.facts.origin === 'domain-value' || !set) return [];
  const holdsProbe = (value: unknown): boolean => typeof value === 'string' && program.markers.markersIn(value).length > 0;
  const compared = domains.values.filter(
    ({ path }) => program.keys.at(path).comparedWith.size && holdsProbe(getIn(set.world.values, path)),
  );
  // The guards are costly to work out.
  if (!compared.length) return [];
  const tested = new Set(keysTestedBy(guards()).map(({ path }) => formatPath(path)));
  const needed = compared.filter(({ key }) => tested.has(key));
  return needed.map((value) => ({ kind: 'value', path: value.path, value: inForm(value, OTHER_DOMAIN) }));
}

/** Plain Helm on the untouched chart. */
export function reproductionOf(analysis: ChartAnalysis, violation: LocatedViolation): Reproduction {
  const { program, settings } = analysis;
  if (!violation.set || violation.subject.facts.isInNotes) return NO_REPRODUCTION;
  const set = exploredSet(violation.set, [...violation.set.changes, ...probeChanges(analysis, violation)]);
  const { location, needsBuild, missing } = program.loaded;
  const explored = changeFlags(set.changes, set.world)
    .flat()
    .map((word) => program.markers.restore(word));
  const hasCiFlags = settings.ciValues?.setFlags.some(({ file }) => set.layers.some((layer) => layer.file === file));
  const archived = set.files.filter(({ archive }) => archive);
  return {
    reproduce: ['helm', ...templateArgs(program.loaded, settings, set, chartArgs(location), ({ name }) => name), ...explored],
    seenWith: [...set.files.flatMap(({ name }) => valuesFlag(name)), ...explored],
    reproduceNeeds: [
      ...(settings.setFlags.length ? ['your --set flags'] : []),
      ...(hasCiFlags ? ["the --set flags of ct's helm-lint-extra-args"] : []),
      ...(settings.hasCredentials ? ['your credentials'] : []),
      ...(needsBuild || missing.length ? ['"helm dependency build" first'] : []),
      ...(archived.length ? ['the values file unpacked'] : []),
    ],
  };
}
