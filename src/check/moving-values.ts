import { asMap, asText, getIn, mapStrings, parsePath, setIn, type JsonMap, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { LoadedChart } from '../chart/chart.js';
import { literalOf } from '../domain/domain-subjects.js';
import { inForm } from '../domain/domain-values.js';
import type { Subject } from '../facts/subject.js';
import type { ChartReport } from '../findings/chart-report.js';
import { outsideLists } from '../values/changes.js';
import { checkChart, type Check } from './check.js';
import type { Job } from './job.js';

/** The values that move an installation to the cluster's domain, and the report of a render with them. */
export async function movingValues(
  job: Job,
  loaded: LoadedChart,
  domain: string,
): Promise<{ values: JsonMap; report: ChartReport }> {
  const mismatches: Subject[] = [];
  const before = await checkChart(job, loaded, (subject) => {
    const { kind, facts } = subject;
    if (kind === 'domain' && facts.use === 'lookup' && !facts.isClusterDomain && facts.origin !== 'template')
      mismatches.push(subject);
  });
  if (before.report.status === 'failed') return { values: {}, report: before.report };
  const values = overridesFor(before, mismatches, domain);
  const file = { name: '(the printed values)', data: Buffer.from(JSON.stringify(values)), encoding: 'utf8' as const };
  const after = await checkChart(
    { ...job, settings: { ...job.settings, valuesFiles: [...job.settings.valuesFiles, file] } },
    loaded,
  );
  // Whatever values cannot mend breaks this installation, in a packaged dependency too.
  for (const { finding, violations } of after.findings) {
    const { kind, facts } = violations[0].subject;
    if (kind === 'domain' && facts.origin === 'template' && !facts.isSpareForApiServer && finding.severity === 'warning')
      finding.severity = 'error';
  }
  return { values, report: { ...after.report, renders: before.report.renders + after.report.renders } };
}

/** The values that give `domain` to these subjects of a check. */
export function overridesFor({ analysis, renders: [render] }: Check, mismatches: Subject[], domain: string): JsonMap {
  if (!analysis || !render) return {};
  const { set } = render;
  const { markers } = analysis.program;
  const changed: Path[] = [];
  let moved = set.world.values;
  const change = (path: Path, value: string): void => {
    // A `--set` flag wins over any file, and what it holds is not ours to print.
    if (set.layers.some(({ isFlag, values }) => isFlag && getIn(values, outsideLists(path)) !== undefined)) return;
    moved = asMap(setIn(moved, path, value));
    changed.push(path);
  };

  const shown = new Set(mismatches.flatMap(({ facts }) => (facts.origin === 'domain-value' ? [facts.keys].flat() : [])));
  for (const value of analysis.domains.values) {
    const isDefault = markers.markersIn(asText(getIn(set.world.values, value.path))).length > 0;
    const isEmpty = (value.isCommented || (value.isDeclared && value.hasFallback)) && !getIn(set.world.values, value.path);
    if (shown.has(value.key) || (value.isRead && (isDefault || isEmpty))) change(value.path, inForm(value, domain));
  }
  for (const subject of mismatches.filter(({ facts }) => facts.origin !== 'domain-value')) {
    const { facts } = subject;
    const literal = literalOf(subject);
    const old = literal
      ? String.raw`${literal.marker}(\\*)\.local`
      : String.raw`(?<=\.svc\.)${escapeRegExp(asText(facts.domain))}()(?![\w-])`;
    for (const path of [facts.keys].flat().map((key) => parsePath(asText(key)))) {
      change(
        path,
        asText(getIn(moved, path)).replace(new RegExp(old, 'gi'), (_, escape: string) => domain.replaceAll('.', `${escape}.`)),
      );
    }
  }
  const overrides = changed
    .map(outsideLists)
    .reduce<JsonMap>((tree, path) => asMap(setIn(tree, path, getIn(moved, path) ?? null)), {});
  return asMap(mapStrings(overrides, (text) => markers.restore(text)));
}
