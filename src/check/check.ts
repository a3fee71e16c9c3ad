import { Secrets } from '../base/secrets.js';
import { isLibrary, type LoadedChart } from '../chart/chart.js';
import { type ChartAnalysis } from '../domain/analysis.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { emptyReport, type ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import { scopeInChart } from '../findings/fingerprints.js';
import { unusedIgnoreFindings } from '../findings/levels.js';
import { redacted } from '../findings/redact.js';
import { reproductionOf } from '../findings/reproduce.js';
import { secretsOfChart } from '../findings/secret-sources.js';
import { toFindings, type BackedFinding } from '../findings/to-findings.js';
import { type SubjectListener } from './assessor.js';
import type { Job } from './job.js';

import { examine, type Examination } from './examine.js';

/** A report, with what `--fix` and `--print-values` need to go on from it. */
export interface Check {
  report: ChartReport;
  findings: BackedFinding[];
  analysis?: ChartAnalysis;
  renders: RenderedChart[];
  /** What is kept out of `report`. */
  secrets: Secrets;
}

export async function checkChart(job: Job, loaded: LoadedChart, listener?: SubjectListener): Promise<Check> {
  if (isLibrary(loaded.top))
    return {
      report: emptyReport(loaded.location.label, loaded.top.name, 'skipped'),
      findings: [],
      renders: [],
      secrets: new Secrets(),
    };
  return toCheck(await examine(job, loaded, listener));
}

function toCheck(bench: Examination): Check {
  const { job, analysis, experiment, log, assessor, explorer, violations, unreached, leftOut, failures } = bench;
  const { program } = analysis;
  const { location, top } = program.loaded;
  const clean = (text: string): string => program.markers.restore(text);
  const findings = toFindings(
    {
      label: location.label,
      clean,
      scopeOf: scopeInChart(program),
      reproduce: (violation) => reproductionOf(analysis, violation),
      hasBaseline: job.settings.hasBaseline,
    },
    violations,
  );
  const problems = [...leftOut, ...failures];
  const status = !log.renders.length ? 'failed' : problems.length ? 'incomplete' : 'checked';
  const isThorough = explorer && !explorer.boundHit && status === 'checked';
  const report: ChartReport = {
    ...emptyReport(location.label, top.name, status),
    isUnchecked: failures.length > 0,
    domainValues: analysis.domains.values.map(({ key }) => key).sort(),
    counts: bench.counts.totals,
    renders: experiment.renderer.count,
    problems: problems.map((problem) => ({
      ...problem,
      message: clean(problem.message),
      valuesSet: problem.valuesSet && clean(problem.valuesSet),
    })),
    findings: [...findings.map(({ finding }) => finding), ...(isThorough ? unusedIgnoresOf(bench) : [])],
    boundHit: explorer?.boundHit ?? false,
    tried: log.tried.map(({ name, error }) => ({ name: clean(name), error: error && clean(error) })),
    unreached,
    usedIgnores: [...assessor.ignores.usedEntries],
  };
  const secrets = secretsOfChart(job.settings, program.loaded, () => log.renders.flatMap(({ resources }) => resources.manifests));
  const shown = redacted(report, secrets);
  return {
    report: shown,
    findings: findings.map((backed, index) => ({ ...backed, finding: shown.findings[index] ?? backed.finding })),
    analysis,
    renders: log.renders,
    secrets,
  };
}

function unusedIgnoresOf({ job, analysis, log, assessor }: Examination): Finding[] {
  const { loaded, markers } = analysis.program;
  const scanned = new Set(markers.scannedFiles);
  const files = [...loaded.top.files].flatMap(([inside, file]) => (scanned.has(file) && !inside.endsWith('.md') ? [file] : []));
  return unusedIgnoreFindings(job.config, job.ruleIds, loaded.location.label, assessor.ignores.unused(files, log.renders));
}
