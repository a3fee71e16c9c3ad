import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { validators } from '#compiled-schemas';
import { FatalError, reasonOf } from '../base/errors.js';
import { asMap, type Json } from '../base/json.js';
import { absolute, displayPath, relativePath, writeAtomically } from '../base/paths.js';
import { readTextFile, STANDARD_INPUT, textOf, type TextFile } from '../base/text-file.js';
import { compareText } from '../base/text.js';
import { checkShape } from '../config/checked-yaml.js';
import { STALE_BASELINE_ENTRY, UNUSED_IGNORE } from '../rules/rule.js';
import type { ChartReport } from './chart-report.js';
import type { Finding } from './finding.js';
import { findingAt } from './to-findings.js';

const VERSION = 1;

interface Entry {
  chart: string;
  rule: string;
  file: string;
  fingerprint: string;
}

const identity = ({ chart, fingerprint }: Entry): string => `${chart}\n${fingerprint}`;

/** The findings that a repository has accepted for now. See schemas/baseline.json. */
export class Baseline {
  private readonly folder: string;
  private readonly file?: TextFile;
  private entries: Entry[] = [];

  constructor(
    readonly name: string,
    mayBeNew: boolean,
  ) {
    this.folder = path.dirname(absolute(name));
    if (!existsSync(name)) {
      if (mayBeNew) return;
      throw new FatalError(`The baseline ${displayPath(name)} does not exist. Write it with --update-baseline.`);
    }
    this.file = readTextFile(name, 'baseline');
    const text = textOf(this.file);
    if (!text.trim() && mayBeNew) return;
    const stored = parse(this.file, text);
    if (Number(asMap(stored).version) > VERSION)
      throw new FatalError(`${this.file.name} was written by a later release. Update the plugin.`);
    checkShape(this.file, stored, validators.baseline);
    this.entries = asMap(stored).findings as unknown as Entry[];
  }

  newAmong(findings: Finding[]): Finding[] {
    const matched = this.match(findings);
    return findings.filter((finding) => !matched.has(finding));
  }

  /** The identity of each finding's entry. One that is some finding's own does not also pass for another's former line. */
  private match(findings: Finding[]): Map<Finding, string> {
    const known = new Set(this.entries.map(identity));
    const own = new Set(findings.map((finding) => identity(this.entryOf(finding))));
    return new Map(
      findings.flatMap((finding): [Finding, string][] => {
        const entry = this.entryOf(finding);
        const former = (finding.formerFingerprints ?? []).map((fingerprint) => identity({ ...entry, fingerprint }));
        const found = [identity(entry), ...former.filter((each) => !own.has(each))].find((each) => known.has(each));
        return found ? [[finding, found]] : [];
      }),
    );
  }

  /** Notes for the entries that this run shows to be gone. */
  staleFindings(reports: ChartReport[]): Finding[] {
    const { file } = this;
    const present = new Set(this.match(reports.flatMap(({ findings }) => findings)).values());
    if (!file) return [];
    return this.entries
      .filter((entry) => !present.has(identity(entry)) && this.isSettled(entry, reports))
      .map((entry) => ({
        ...findingAt(STALE_BASELINE_ENTRY, displayPath(path.resolve(this.folder, entry.chart)), {
          file,
          offset: Math.max(0, textOf(file).indexOf(entry.fingerprint)),
          length: 0,
        }),
        message: `The baseline's ${entry.rule} in ${entry.file} matches no finding.`,
        advice: 'Run with --update-baseline.',
      }));
  }

  /** Entries of charts that this run did not check whole are kept. */
  update(reports: ChartReport[]): void {
    const entries = new Map(
      [...this.entries.filter((entry) => !this.isSettled(entry, reports)), ...this.entriesOf(reports)].map((entry) => [
        identity(entry),
        entry,
      ]),
    );
    const order = ({ chart, file, rule, fingerprint }: Entry): string => [chart, file, rule, fingerprint].join('\0');
    this.entries = [...entries.values()].sort((a, b) => compareText(order(a), order(b)));
    try {
      mkdirSync(this.folder, { recursive: true });
      writeAtomically(
        this.file ? realpathSync(this.name) : this.name,
        `${JSON.stringify({ version: VERSION, findings: this.entries }, null, 2)}\n`,
      );
    } catch (error) {
      throw new FatalError(
        `Cannot write the baseline ${displayPath(this.name)}: ${reasonOf(error)}. It is unchanged; choose another path.`,
      );
    }
  }

  private isSettled({ chart }: Entry, reports: ChartReport[]): boolean {
    const report = reports.find((candidate) => absolute(candidate.path) === path.resolve(this.folder, chart));
    if (report) return report.status === 'checked' && !report.boundHit;
    // A release is named by its file, a `#`, and its name.
    const places = [chart, chart.replace(/#[^#]*$/, '')];
    return !places.some((place) => path.basename(place) === STANDARD_INPUT || existsSync(path.resolve(this.folder, place)));
  }

  private entriesOf(reports: ChartReport[]): Entry[] {
    return reports.flatMap(({ findings }) =>
      findings.filter(({ rule }) => rule !== UNUSED_IGNORE.id).map((finding) => this.entryOf(finding)),
    );
  }

  private entryOf({ chart, rule, file, fingerprint }: Finding): Entry {
    return { chart: this.relative(chart), rule, file: this.relative(file), fingerprint };
  }

  private relative(name: string): string {
    return relativePath(this.folder, absolute(name));
  }
}

function parse(file: TextFile, text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    throw new FatalError(
      `${file.name} is not a baseline: ${reasonOf(error)}. Restore it, or delete it and run with --update-baseline.`,
    );
  }
}
