import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { uniqueBy } from '../base/collections.js';
import { absolute, statOf, writeAtomically } from '../base/paths.js';
import { compareText, digest } from '../base/text.js';
import { compareFindings, type Finding } from '../findings/finding.js';
import type { RunResult } from '../findings/run-result.js';

interface Ancestor {
  name: string;
  parent: number;
  started: string;
}

function ancestor(pid: number): Ancestor {
  if (process.platform === 'linux') {
    const [, name = '', rest = ''] = /\((.*)\) (.*)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
    const fields = rest.split(' ');
    return { name, parent: Number(fields[1]), started: fields[19] ?? '' };
  }
  const line = execFileSync('ps', ['-o', 'ppid=,lstart=,comm=', '-p', String(pid)], { encoding: 'utf8', stdio: 'pipe' });
  const [parent, ...words] = line.trim().split(/\s+/);
  return { name: path.basename(words.slice(5).join(' ')), parent: Number(parent), started: words.slice(0, 5).join(' ') };
}

/** Tells the run of `ct` that started us from every other. `ct` sets no variable, so only the tree of processes shows it. */
export function chartTestingRun(pid = process.ppid): string | undefined {
  try {
    const { name, parent, started } = ancestor(pid);
    return name === 'ct' ? `${pid} ${started}` : parent ? chartTestingRun(parent) : undefined;
  } catch {
    return undefined;
  }
}

type StoredResult = Omit<RunResult, 'failing'> & { run: string; failing: number[] };

function storedIn(store: string): StoredResult | undefined {
  try {
    return JSON.parse(readFileSync(store, 'utf8')) as StoredResult;
  } catch {
    return undefined;
  }
}

const placeOf = ({ rule, file, line, column, severity }: Finding): string => [rule, file, line, column, severity].join('\n');

function joined(earlier: StoredResult, result: RunResult): RunResult {
  const findings = uniqueBy([...earlier.findings, ...result.findings], placeOf).sort(compareFindings);
  const failing = new Set([...earlier.failing.flatMap((index) => earlier.findings[index] ?? []), ...result.failing].map(placeOf));
  return {
    ...result,
    charts: uniqueBy([...result.charts, ...earlier.charts], ({ path }) => path).sort((a, b) => compareText(a.path, b.path)),
    findings,
    failing: new Set(findings.filter((finding) => failing.has(placeOf(finding)))),
    rules: uniqueBy([...earlier.rules, ...result.rules], ({ id }) => id),
    baselined: earlier.baselined + result.baselined,
    excluded: (earlier.excluded ?? 0) + (result.excluded ?? 0),
    newSince: result.newSince && {
      ref: result.newSince.ref,
      old: (earlier.newSince?.old ?? 0) + result.newSince.old,
      mended: (earlier.newSince?.mended ?? 0) + result.newSince.mended,
      uncompared: [...(earlier.newSince?.uncompared ?? []), ...result.newSince.uncompared],
    },
    seconds: earlier.seconds + result.seconds,
  };
}

/** `ct` calls us once for each chart. This gives what all its calls so far have found for a report file, and keeps that in `folder`. */
export function withEarlierCharts(result: RunResult, run: string, file: string, folder: string): RunResult {
  if (statOf(file)?.isFile() === false) return result;
  const store = path.join(folder, `ct-${digest(absolute(file))}.json`);
  const earlier = storedIn(store);
  const whole = earlier?.run === run ? joined(earlier, result) : result;
  const stored: StoredResult = {
    ...whole,
    run,
    failing: whole.findings.flatMap((finding, index) => (whole.failing.has(finding) ? [index] : [])),
    rules: whole.rules.map(({ id, severity, title, message, help }) => ({ id, severity, title, message, help })),
  };
  mkdirSync(folder, { recursive: true });
  writeAtomically(store, JSON.stringify(stored));
  return whole;
}
