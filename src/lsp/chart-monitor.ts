import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { context, inContext } from '../base/context.js';
import { InputError, reasonOf } from '../base/errors.js';
import { isInside, realPath } from '../base/paths.js';
import { checkChart } from '../check/check.js';
import type { Problem } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import { problemOf } from '../findings/problems.js';
import type { Hooks } from '../lint/hooks.js';
import type { Options } from '../lint/options.js';
import { run } from '../lint/run.js';
import { STALE_BASELINE_ENTRY } from '../rules/rule.js';
import { diagnosticOf, problemDiagnostic, type FileDiagnostic } from './diagnostics.js';
import type { OpenFiles } from './open-files.js';

/** Edits that come closer than this are typing, and only the last of them is worth a render. */
const TYPING_MS = 200;

/** One render, of the defaults. */
const DEFAULTS_ONLY: Hooks = {
  inspect: {
    chart: async (job, loaded) =>
      (await checkChart({ ...job, settings: { ...job.settings, valuesSets: [] } }, { ...loaded, ciFiles: [] })).report,
  },
};

interface ChartOutcome {
  findings: Finding[];
  /** With their proved edits, under `diff`. */
  mended: Finding[];
  problems: Problem[];
  hasRendered: boolean;
}

const keyOf = ({ file, diagnostic: { code, range } }: FileDiagnostic): string => [file, code, range.start.line].join('\n');

/** Keeps the diagnostics of one chart up to date. */
export class ChartMonitor {
  diagnostics: FileDiagnostic[] = [];
  private controller = new AbortController();
  private lastEdit = -Infinity;
  private readonly filesRead = new Set<string>();
  private repairs?: Promise<ChartOutcome>;
  /** Those of the last whole check that the defaults do not show, at their lines of now. */
  private explored = (): FileDiagnostic[] => [];
  /** Those last shown of a chart that rendered, likewise. */
  private lastSound?: () => FileDiagnostic[];

  constructor(
    readonly folder: string,
    private readonly options: Options,
    private readonly files: OpenFiles,
    private readonly onChange: () => Promise<void>,
  ) {}

  reads(file: string): boolean {
    return isInside(this.folder, file) || this.filesRead.has(file) || this.filesRead.has(realPath(file));
  }

  stop(): void {
    this.controller.abort();
    this.controller = new AbortController();
    this.repairs = undefined;
  }

  /** Checks anew, in place of any check that is running. After an edit, a chart that does not render is only half typed. */
  async refresh(isEdit: boolean): Promise<void> {
    this.stop();
    const { signal } = this.controller;
    const isTyping = isEdit && performance.now() - this.lastEdit < TYPING_MS;
    if (isEdit) this.lastEdit = performance.now();
    try {
      if (isTyping) await pause(TYPING_MS, undefined, { signal });
      const quick = await this.check({ explore: false, exhaustive: false }, signal, DEFAULTS_ONLY);
      const ofDefaults = quick.hasRendered ? this.placed(quick) : [];
      const isShown = new Set(ofDefaults.map(keyOf));
      const besides = (diagnostics: FileDiagnostic[]): FileDiagnostic[] =>
        diagnostics.filter((each) => !isShown.has(keyOf(each)));
      if (quick.hasRendered) await this.showSound([...ofDefaults, ...besides(this.explored())]);

      const whole = await this.check({}, signal);
      const problems = whole.problems.slice(0, 1).map((each) => problemDiagnostic(each, path.join(this.folder, 'Chart.yaml')));
      if (whole.hasRendered) {
        const [all, follow] = [this.placed(whole), this.files.follower()];
        this.explored = () => follow(besides(all));
        await this.showSound(all, problems);
      } else if (!isEdit || !this.lastSound) {
        await this.show([...(this.lastSound?.() ?? this.placed(whole)), ...problems]);
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  /** The findings that have a proved repair. The proof is made when it is first asked for, and holds until the next edit. */
  async mended(): Promise<Finding[]> {
    const { signal } = this.controller;
    try {
      return (await (this.repairs ??= this.check({ diff: true }, signal))).mended;
    } catch (error) {
      if (signal.aborted) return [];
      throw error;
    }
  }

  private placed({ findings }: ChartOutcome): FileDiagnostic[] {
    return findings.filter(({ rule }) => rule !== STALE_BASELINE_ENTRY.id).map((finding) => diagnosticOf(finding, this.folder));
  }

  private showSound(diagnostics: FileDiagnostic[], problems: FileDiagnostic[] = []): Promise<void> {
    const follow = this.files.follower();
    this.lastSound = () => follow(diagnostics);
    return this.show([...diagnostics, ...problems]);
  }

  /** Done once they are sent, which the next check would otherwise hold up. */
  private show(diagnostics: FileDiagnostic[]): Promise<void> {
    this.diagnostics = diagnostics;
    return this.onChange();
  }

  private async check(changes: Partial<Options>, own: AbortSignal, hooks?: Hooks): Promise<ChartOutcome> {
    const signal = AbortSignal.any([own, context().signal]);
    const options = { ...this.options, ...changes, paths: [this.folder] };
    try {
      const { findings, charts } = await inContext({ signal, overlay: this.files.overlay(), filesRead: this.filesRead }, () =>
        run(options, hooks),
      );
      signal.throwIfAborted();
      return {
        findings,
        mended: charts.flatMap(({ fixed }) => fixed?.findings ?? []),
        problems: charts.flatMap(({ problems }) => problems),
        hasRendered: charts.every(({ status }) => status !== 'failed'),
      };
    } catch (error) {
      signal.throwIfAborted();
      const problem = problemOf(error instanceof InputError ? error : new InputError(reasonOf(error)));
      return { findings: [], mended: [], problems: [problem], hasRendered: false };
    }
  }
}
