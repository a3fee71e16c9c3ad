import { setTimeout as sleep } from 'node:timers/promises';
import { remember } from '../base/collections.js';
import type { TextFile } from '../base/text-file.js';
import { withFiles, type LoadedChart } from '../chart/chart.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { parseManifests, splitDocuments } from '../render/output.js';
import { Renderer } from '../render/renderer.js';
import { Resources } from '../resources/resources.js';
import type { Job } from '../run/job.js';
import type { ValuesSet } from '../values/values-set.js';
import { applyEdits } from './edits.js';
import { valuesFileOf } from './new-value.js';
import type { Repair } from './repairs.js';
import { addablePolicies, contentsOf, isSameOutput } from './same-output.js';

const CLOCK_TICK_MS = 1100;

/** The chart in memory, with the repairs made. */
export function repairedChart(loaded: LoadedChart, repairs: Repair[]): LoadedChart {
  const texts = applyEdits(repairs.flatMap(({ edits }) => edits));
  const edited = (file: TextFile): TextFile => (texts.has(file) ? { ...file, data: Buffer.from(texts.get(file) ?? '') } : file);
  const top = withFiles(loaded.top, (files, chart) => {
    const all = texts.has(valuesFileOf(chart)) ? new Map([...files, ['values.yaml', valuesFileOf(chart)]]) : files;
    return new Map([...all].map(([inside, file]) => [inside, edited(file)]));
  });
  return { ...loaded, top };
}

/** Shows that repairs leave the output of every values set as it was. */
export class Prover {
  private readonly original: Renderer;
  private readonly before = new Map<ValuesSet, Promise<string | undefined>>();
  private readonly repeated = new Map<ValuesSet, Promise<string | undefined>>();

  constructor(
    private readonly job: Job,
    private readonly analysis: ChartAnalysis,
    private readonly sets: ValuesSet[],
  ) {
    this.original = new Renderer(job.helm, analysis);
  }

  /** The repairs that pass together. `dropped` gets each one that fails, with the reason. */
  async sift(repairs: Repair[], dropped: Map<Repair, string>, accepted: Repair[] = []): Promise<Repair[]> {
    const failure = repairs.length ? await this.failureOf([...accepted, ...repairs]) : undefined;
    if (!failure) return [...accepted, ...repairs];
    if (repairs.length > 1) {
      const half = Math.ceil(repairs.length / 2);
      return this.sift(repairs.slice(half), dropped, await this.sift(repairs.slice(0, half), dropped, accepted));
    }
    for (const repair of repairs) dropped.set(repair, failure);
    return accepted;
  }

  close(): void {
    this.original.close();
  }

  private async failureOf(repairs: Repair[]): Promise<string | undefined> {
    const { program } = this.analysis;
    const renderer = new Renderer(this.job.helm, {
      ...this.analysis,
      program: { ...program, loaded: repairedChart(program.loaded, repairs) },
    });
    try {
      return (await Promise.all(this.sets.map((set) => this.failureUnder(set, renderer)))).find(Boolean);
    } finally {
      renderer.close();
    }
  }

  private async failureUnder(set: ValuesSet, renderer: Renderer): Promise<string | undefined> {
    const where = set.base ? 'explored values' : set.name;
    const [before, after] = await Promise.all([
      remember(this.before, set, () => outputOf(this.original, set)),
      outputOf(renderer, set),
    ]);
    if (before === undefined) return `the untouched chart does not render under ${where}, so there is nothing to compare with`;
    if (after === undefined) return `with the edit, the chart does not render under ${where}`;
    if (before === after) return undefined;
    // The second render waits, so that a time stamp differs as surely as a password does.
    const again = await remember(this.repeated, set, () =>
      sleep(/\d:\d\d:\d\d|\d{10}/.test(before) ? CLOCK_TICK_MS : 0).then(() => outputOf(this.original, set)),
    );
    const [old, repeated, fresh] = [
      await this.read(set, before),
      await this.read(set, again ?? before),
      await this.read(set, after),
    ];
    return isSameOutput(contentsOf(old), contentsOf(repeated), contentsOf(fresh), addablePolicies(fresh))
      ? undefined
      : `the edit would change the output under ${where}`;
  }

  private async read(set: ValuesSet, output: string): Promise<Resources> {
    const { namespace } = set.world;
    return new Resources((await parseManifests(this.job.helm, splitDocuments(output), namespace)).flat(), namespace);
  }
}

async function outputOf(renderer: Renderer, set: ValuesSet): Promise<string | undefined> {
  const result = await renderer.render(set, 'proof');
  return result.ok ? result.stdout : undefined;
}
