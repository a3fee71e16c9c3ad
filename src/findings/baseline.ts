import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { validators } from '#compiled-schemas';
import { groupBy } from '../base/collections.js';
import { context } from '../base/context.js';
import { FatalError, reasonOf } from '../base/errors.js';
import { asMap, parseJson } from '../base/json.js';
import { absolute, displayPath, kindOf, relativePath, writeAtomically } from '../base/paths.js';
import { rank, worst } from '../base/severity.js';
import { readTextFile, textOf, type TextFile } from '../base/text-file.js';
import { compareText, digest, positionAt } from '../base/text.js';
import { checkShape } from '../config/checked-yaml.js';
import { STALE_BASELINE_ENTRY, UNUSED_IGNORE } from '../rules/rule.js';
import { BaselineCoverage, type BaselineEntry, type RunScope } from './baseline-coverage.js';
import type { ChartReport } from './chart-report.js';
import type { Finding } from './finding.js';
import { findingAt } from './to-findings.js';

const VERSION = 1;

const identity = ({ chart, fingerprint }: Pick<BaselineEntry, 'chart' | 'fingerprint'>): string => `${chart}\n${fingerprint}`;

const order = ({ chart, file, rule, fingerprint }: BaselineEntry): string => [chart, file, rule, fingerprint].join('\0');

/** The findings that a repository has accepted for now. See schemas/baseline.json. */
export class Baseline {
  private readonly folder: string;
  private readonly file?: TextFile;
  private entries: BaselineEntry[] = [];

  constructor(
    readonly name: string,
    mayBeNew: boolean,
  ) {
    this.folder = path.dirname(absolute(name));
    // It is no place for a report, even before it is written.
    context().filesRead.add(absolute(name));
    if (!kindOf(name)) {
      if (mayBeNew) return;
      throw new FatalError(`The baseline ${displayPath(name)} does not exist. Write it with --update-baseline.`);
    }
    this.file = readTextFile(name, 'baseline');
    const text = textOf(this.file);
    if (!text.trim() && mayBeNew) return;
    const stored = parseJson(text);
    if (stored === undefined)
      throw new FatalError(
        `${this.file.name} is not a baseline: it is not valid JSON. Restore it, or delete it and run with --update-baseline.`,
      );
    if (Number(asMap(stored).version) > VERSION)
      throw new FatalError(`${this.file.name} was written by a later release. Update the plugin.`);
    checkShape(this.file, stored, validators.baseline);
    this.entries = asMap(stored).findings as unknown as BaselineEntry[];
  }

  /** The findings that have no entry, or are worse than theirs. */
  newAmong(findings: Finding[]): Finding[] {
    const matched = this.match(findings);
    return findings.filter(
      (finding) => !matched.get(finding)?.some(({ severity = 'error' }) => rank(severity) >= rank(finding.severity)),
    );
  }

  /** Notes for the entries that this run shows to be gone. */
  staleFindings(reports: ChartReport[], scope: RunScope): Finding[] {
    const { file } = this;
    if (!file) return [];
    const present = new Set([...this.match(reports.flatMap(({ findings }) => findings)).values()].flat());
    const coverage = new BaselineCoverage(this.folder, scope, reports);
    const text = textOf(file);
    const written = groupBy(text.matchAll(/(?<="fingerprint"\s{0,9}:\s{0,9}")[^"]*/g), ([fingerprint]) => fingerprint);
    const note = findingAt(STALE_BASELINE_ENTRY, '', { file, offset: 0, length: 0 });
    return this.entries.flatMap((entry) => {
      // Two charts of one name have the same fingerprints.
      const { line, column } = positionAt(text, written.get(entry.fingerprint)?.shift()?.index ?? 0);
      if (present.has(entry) || !coverage.includes(entry)) return [];
      return {
        ...note,
        chart: displayPath(path.resolve(this.folder, entry.chart)),
        line,
        column,
        endColumn: column + 1,
        message: `The baseline's ${entry.rule} in ${entry.file} matches no finding.`,
        advice: 'Run with --update-baseline.',
        fingerprint: digest(note.rule, identity(entry)).slice(0, 32),
      };
    });
  }

  /** Keeps the entries that this run did not check. */
  update(reports: ChartReport[], scope: RunScope): void {
    const coverage = new BaselineCoverage(this.folder, scope, reports);
    const entries = new Map(this.entries.flatMap((entry) => (coverage.includes(entry) ? [] : [[identity(entry), entry]])));
    for (const { chart, rule, file, fingerprint, severity } of reports.flatMap(({ findings }) => findings)) {
      if (rule === UNUSED_IGNORE.id) continue;
      const found = { chart: this.relative(chart), rule, file: this.relative(file), fingerprint, severity };
      const kept = entries.get(identity(found));
      entries.set(identity(found), merged({ ...found, ...coverage.marksFor(chart) }, kept));
    }
    this.entries = [...entries.values()].sort((a, b) => compareText(order(a), order(b)));
    try {
      mkdirSync(this.folder, { recursive: true });
      writeAtomically(absolute(this.name), `${JSON.stringify({ version: VERSION, findings: this.entries }, null, 2)}\n`);
    } catch (error) {
      throw new FatalError(
        `Cannot write the baseline ${displayPath(this.name)}: ${reasonOf(error)}. It is unchanged; choose another path.`,
      );
    }
  }

  /** Each finding's entries. One that is some finding's own does not also pass for another's former line. */
  private match(findings: Finding[]): Map<Finding, BaselineEntry[]> {
    const known = groupBy(this.entries, identity);
    const idOf = ({ chart }: Finding, fingerprint: string): string => identity({ chart: this.relative(chart), fingerprint });
    const own = new Set(findings.map((finding) => idOf(finding, finding.fingerprint)));
    return new Map(
      findings.map((finding) => {
        const former = (finding.formerFingerprints ?? []).map((each) => idOf(finding, each)).filter((id) => !own.has(id));
        return [finding, [idOf(finding, finding.fingerprint), ...former].flatMap((id) => known.get(id) ?? [])];
      }),
    );
  }

  private relative(name: string): string {
    return relativePath(this.folder, absolute(name));
  }
}

/** The run that wrote a kept entry may see more than this one, so the entry must go on hiding what it hid. */
function merged(found: BaselineEntry, kept: BaselineEntry | undefined): BaselineEntry {
  if (!kept) return found;
  if (!kept.severity) return kept;
  return { ...found, severity: worst([kept.severity, found.severity ?? 'error']), foundWith: kept.foundWith && found.foundWith };
}
