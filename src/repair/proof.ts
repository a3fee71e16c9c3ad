import { setTimeout as sleep } from 'node:timers/promises';
import { remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { Resources } from '../cluster/resources.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { parseManifests, splitDocuments } from '../render/output.js';
import { Renderer } from '../render/renderer.js';
import type { Helm, HelmResult } from '../tools/helm.js';
import type { ValuesSet } from '../values/values-set.js';
import type { Edit } from './edits.js';
import { editsOf, type Refusal, type Repair } from './plan.js';
import { editedChart, intendedEdits } from './repaired-chart.js';
import { isSameOutput, type Output } from './same-output.js';

const CLOCK_TICK_MS = 1100;
/** Each edit that fails costs a few proofs to single out, and each proof grows with the chart. */
const MAX_PROOFS = 64;

/** Shows that repairs change the output of each values set only as they are meant to. */
export class Prover {
  private readonly renderers: Renderer[] = [];
  private readonly original: Renderer;
  private readonly repeated = new Map<string, Promise<string | undefined>>();
  private proofs = 0;
  private proven: Repair[] = [];

  /** The untouched chart renders under each of `checked`. It need not under `trials`. */
  constructor(
    private readonly helm: Helm,
    private readonly analysis: ChartAnalysis,
    private readonly checked: ValuesSet[],
    private readonly trials: ValuesSet[],
  ) {
    this.original = this.rendererOf(analysis);
  }

  /**
   * The repairs that pass together. `dropped` gets each one that fails, with the reason.
   * `repaired` is of the chart with all of them made. Its check has rendered most sets already.
   */
  async sift(repairs: Repair[], repaired: ChartAnalysis | undefined, dropped: Map<Repair, Refusal>): Promise<Repair[]> {
    if (repairs.length === this.proven.length && repairs.every((each, index) => each === this.proven[index])) return repairs;
    const sets = [...this.checked, ...this.trials];
    const renderer = repaired && this.rendererOf(repaired);
    const isSettled = await Promise.all(sets.map(async (set) => renderer && this.isSameWhenMarked(set, renderer, repaired)));
    const open = sets.filter((_, index) => !isSettled[index]);
    const failure = await this.failureOf(repairs, open);
    this.proven = failure ? await this.halve(repairs, failure, [], dropped) : repairs;
    return this.proven;
  }

  close(): void {
    for (const renderer of this.renderers) renderer.close();
  }

  /** Adds to `accepted` what passes of some repairs that failed together. */
  private async halve(failed: Repair[], failure: Refusal, accepted: Repair[], dropped: Map<Repair, Refusal>): Promise<Repair[]> {
    if (failed.length === 1 || this.proofs >= MAX_PROOFS) {
      for (const repair of failed) dropped.set(repair, failed.length === 1 ? failure : `with those near it, ${failure}`);
      return accepted;
    }
    const middle = Math.ceil(failed.length / 2);
    let passed = accepted;
    for (const half of [failed.slice(0, middle), failed.slice(middle)]) {
      const reason = await this.failureOf([...passed, ...half], [...this.checked, ...this.trials]);
      passed = reason ? await this.halve(half, reason, passed, dropped) : [...passed, ...half];
    }
    return passed;
  }

  /** Markers get into checksums and base64, so only an equal result counts. */
  private async isSameWhenMarked(set: ValuesSet, renderer: Renderer, { program }: ChartAnalysis): Promise<boolean> {
    const before = stdoutOf(await this.original.render(set, 'marked'));
    const after = before === undefined ? undefined : stdoutOf(await renderer.render(set, 'marked'));
    if (before === undefined || after === undefined) return false;
    const restored = this.analysis.program.markers.restore(before);
    return this.isSame(set, restored, program.markers.restore(after), () => Promise.resolve(restored));
  }

  private async failureOf(repairs: Repair[], sets: ValuesSet[]): Promise<Refusal | undefined> {
    this.proofs++;
    const renderer = this.withEdits(editsOf(repairs));
    const failures = await Promise.all(sets.map((set) => this.failureUnder(set, repairs, renderer)));
    renderer.close();
    return failures.find(Boolean);
  }

  private async failureUnder(set: ValuesSet, repairs: Repair[], repaired: Renderer): Promise<Refusal | undefined> {
    const where = set.base ? set.name.replace(/^explored: /, '') : set.name;
    const after = stdoutOf(await repaired.renderAnew(set, 'proof'));
    let failure: Refusal | undefined;
    for (const edits of intendedEdits(this.analysis.program, set, repairs)) {
      const intended = edits.length ? this.withEdits(edits) : this.original;
      const before = stdoutOf(await intended.render(set, 'proof'));
      if (before === undefined) continue;
      if (after === undefined) return `with the edit, the chart does not render under ${where}`;
      if (await this.isSame(set, before, after, () => this.again(intended, set, before))) return undefined;
      failure = `the edit would change the output under ${where}`;
    }
    if (failure || !this.checked.includes(set)) return failure;
    return `the untouched chart does not render under ${where}, so there is nothing to compare with`;
  }

  /** The second render waits, so that a time stamp differs as surely as a password does. */
  private again(renderer: Renderer, set: ValuesSet, before: string): Promise<string | undefined> {
    return remember(this.repeated, before, async () => {
      await sleep(/\d:\d\d:\d\d|\d{10}/.test(before) ? CLOCK_TICK_MS : 0);
      return stdoutOf(await renderer.renderAnew(set, 'proof'));
    });
  }

  private async isSame(
    set: ValuesSet,
    before: string,
    after: string,
    again: () => Promise<string | undefined>,
  ): Promise<boolean> {
    if (before === after) return true;
    const [old, fresh] = [await this.read(set, before), await this.read(set, after)];
    return isSameOutput(old, old, fresh) || isSameOutput(old, await this.read(set, (await again()) ?? before), fresh);
  }

  private async read({ world: { namespace } }: ValuesSet, text: string): Promise<Output> {
    return {
      text,
      resources: new Resources((await parseManifests(this.helm, splitDocuments(text), namespace)).flat(), namespace),
    };
  }

  private withEdits(edits: Edit[]): Renderer {
    const { program } = this.analysis;
    return this.rendererOf({ ...this.analysis, program: { ...program, loaded: editedChart(program.loaded, edits) } });
  }

  private rendererOf(analysis: ChartAnalysis): Renderer {
    const renderer = new Renderer(this.helm, analysis);
    this.renderers.push(renderer);
    return renderer;
  }
}

/** A Helm that was stopped has said nothing about the edit. */
function stdoutOf(result: HelmResult): string | undefined {
  if (!result.ok && result.stopped)
    throw new InputError(`The repairs could not be proved, and nothing was changed. ${result.error}`);
  return result.ok ? result.stdout : undefined;
}
