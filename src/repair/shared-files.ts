import path from 'node:path';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import type { TextFile } from '../base/text-file.js';
import { allCharts, allFiles, isLibrary, type Chart, type LoadedChart } from '../chart/chart.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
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
  /** It may edit a library of other charts, which must wait for that. */
  isAlone: boolean;
}

const placeOf = ({ rule, file, line, column }: Finding): string => `${rule} ${file}:${line}:${column}`;

function metadataOf({ files }: Chart): string | undefined {
  const file = files.get('Chart.yaml');
  return file && identityOf(file);
}

const librariesToRepair = ({ top }: LoadedChart): Chart[] =>
  allCharts(top).filter(
    (chart) =>
      chart.origin === 'sibling' &&
      isLibrary(chart) &&
      [...chart.files].some(([inside, { data }]) => inside.startsWith('templates/') && data.includes(DEFAULT_DOMAIN)),
  );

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
      const files = new Set(loaded ? allFiles(loaded.top).map(([, file]) => identityOf(file)) : []);
      const isAlone = loaded !== undefined && librariesToRepair(loaded).length > 0;
      shared.holders.push({
        task,
        label: loaded?.location.label ?? '',
        metadata: loaded && metadataOf(loaded.top),
        files,
        isAlone,
      });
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
    return [...turns]
      .sort(([a], [b]) => a - b)
      .flatMap(([, holders]) => [...groupBy(holders, (holder) => holder.isAlone && holder).values()])
      .map((holders) => holders.map(({ task }) => task));
  }

  withRepairs(loaded: LoadedChart): LoadedChart {
    return this.repaired.size ? editedChart(loaded, this.repaired) : loaded;
  }

  record(texts: Texts): void {
    for (const [file, text] of texts) this.repaired.set(file, text);
  }

  recordReasons(findings: Finding[]): void {
    for (const finding of findings) if (finding.notFixed) this.reasons.set(placeOf(finding), finding.notFixed);
  }

  /** Why an earlier chart left the same finding in a file that both hold. */
  reasonFor(finding: Finding): string | undefined {
    return this.reasons.get(placeOf(finding));
  }

  /** A library is checked only through the charts that use it, so it is they that repair it. */
  librariesOf(loaded: LoadedChart): Chart[] {
    return librariesToRepair(loaded).filter((library) => this.holders.some(({ metadata }) => metadata === metadataOf(library)));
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
