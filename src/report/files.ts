import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { context } from '../base/context.js';
import { InputError, reasonOf } from '../base/errors.js';
import { absolute, statOf } from '../base/paths.js';
import type { RunResult } from '../findings/run-result.js';
import { formatReport, isReportIn, type Format } from './formats.js';
import type { TextOptions } from './text.js';

export interface ReportFile {
  format: Format;
  file: string;
}

/** The same for every path to one file, through links too. */
function identityOf(file: string): string {
  const stat = statOf(file);
  return stat?.ino ? `${stat.dev}:${stat.ino}` : absolute(file);
}

/** Why a report must not go to its file. `kept` are the files that the run read or wrote, and `taken` those of other reports. */
function refusalOf({ format, file }: ReportFile, kept: Set<string>, taken: Set<string>): string | undefined {
  const identity = identityOf(file);
  if (!statOf(file)?.isFile()) return undefined;
  if (taken.has(identity)) return 'another report of this run is in it';
  // An earlier report in a chart's folder is read with the chart.
  return kept.has(identity) && !isReportIn(format, readFileSync(absolute(file), 'utf8')) ? 'this run reads it' : undefined;
}

/** Writes the reports of `--output`. One that cannot be written does not stop the others. */
export function writeReportFiles(files: ReportFile[], resultFor: (file: string) => RunResult, options: TextOptions): void {
  if (!files.length) return;
  const kept = new Set([...context().filesRead].map(identityOf));
  const taken = new Set<string>();
  const failures = files.flatMap(({ format, file }) => {
    try {
      const refusal = refusalOf({ format, file }, kept, taken);
      if (refusal) throw new Error(refusal);
      mkdirSync(path.dirname(absolute(file)), { recursive: true });
      writeFileSync(absolute(file), formatReport(format, resultFor(file), options));
      taken.add(identityOf(file));
      return [];
    } catch (error) {
      return [`Cannot write the ${format} report to ${file}: ${reasonOf(error)}. Choose another path.`];
    }
  });
  if (failures.length) throw new InputError(failures.join('\n'));
}
