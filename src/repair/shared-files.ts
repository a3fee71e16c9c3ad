import path from 'node:path';
import { groupBy, remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import type { TextFile } from '../base/text-file.js';
import { allFiles, type LoadedChart } from '../chart/chart.js';
import type { Job } from '../check/job.js';
import type { Finding } from '../findings/finding.js';
import { editedChart, identityOf, type Texts } from './edited-chart.js';

export interface OpenChart {
  job: Job;
  loaded: LoadedChart;
}

interface Holder<Task> {
  task: Task;
  label: string;
  /** Its Chart.yaml. */
  metadata?: string;
  files: Set<string>;
}

/** Which charts of a run hold the same files, by a dependency or a symlink, and what has been repaired so far. */
export class SharedFiles<Task> {
  private readonly holders: Holder<Task>[] = [];
  private readonly reasons = new Map<string, string>();
  private readonly repaired = new Map<string, string>();

  private constructor(private readonly load: (task: Task) => Promise<OpenChart>) {}

  static async among<Task>(tasks: Task[], load: (task: Task) => Promise<OpenChart>): Promise<SharedFiles<Task>> {
    const shared = new SharedFiles(load);
    for (const task of tasks) {
      // A chart that does not load says so when its turn comes.
      const { loaded } = (tasks.length > 1 && (await load(task).catch(unlessInput))) || {};
      const metadata = loaded?.top.files.get('Chart.yaml');
      const files = new Set(loaded ? allFiles(loaded.top).map(([, file]) => identityOf(file)) : []);
      shared.holders.push({ task, label: loaded?.location.label ?? '', metadata: metadata && identityOf(metadata), files });
    }
    return shared;
  }

  /** The tasks in groups, so that a chart is repaired before those that hold its files, and they see the result. */
  get inTurns(): Task[][] {
    const folders = new Set(this.holders.flatMap(({ metadata }) => (metadata ? path.dirname(metadata) : [])));
    const folderOf = (file: string): string =>
      folders.has(file) || path.dirname(file) === file ? file : folderOf(path.dirname(file));
    const turns = groupBy(
      this.holders,
      ({ files }) => new Set([...files].map(folderOf).filter((each) => folders.has(each))).size,
    );
    return [...turns].sort(([a], [b]) => a - b).map(([, holders]) => holders.map(({ task }) => task));
  }

  withRepairs(loaded: LoadedChart): LoadedChart {
    return this.repaired.size ? editedChart(loaded, this.repaired) : loaded;
  }

  record(texts: Texts): void {
    for (const [file, text] of texts) this.repaired.set(file, text);
  }

  /** A chart that only holds a file repeats the reason for which the file's own chart left a finding. */
  shareReasons(findings: Finding[]): void {
    for (const finding of findings) {
      const { rule, file, line, column, notFixed } = finding;
      if (notFixed) finding.notFixed = remember(this.reasons, `${rule} ${file}:${line}:${column}`, () => notFixed);
    }
  }

  isDependency(loaded: LoadedChart): boolean {
    const metadata = loaded.top.files.get('Chart.yaml');
    return metadata !== undefined && this.othersHolding(loaded, [metadata]).length > 0;
  }

  /** The other charts that hold one of the files. `texts` are the repairs of `loaded` so far. */
  chartsSharing(loaded: LoadedChart, files: TextFile[], texts: Texts): Promise<OpenChart[]> {
    return Promise.all(
      this.othersHolding(loaded, files).map(async ({ task }) => {
        const other = await this.load(task);
        return { ...other, loaded: editedChart(this.withRepairs(other.loaded), texts) };
      }),
    );
  }

  private othersHolding({ location }: LoadedChart, files: TextFile[]): Holder<Task>[] {
    const onDisk = files.filter(({ disk }) => disk).map(identityOf);
    return this.holders.filter((holder) => holder.label !== location.label && onDisk.some((file) => holder.files.has(file)));
  }
}

function unlessInput(error: unknown): undefined {
  if (!(error instanceof InputError)) throw error;
}
