import { groupBy, remember, uniqueBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { startsWith } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import { checkChart, type Check } from '../check/check.js';
import type { Job } from '../check/job.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { editedChart, textsOf, type Texts } from './edited-chart.js';
import { collide } from './edits.js';
import { otherValuesTest } from './other-values.js';
import { editsOf, type Plan, type Refusal } from './plan.js';
import { ChartProof, valuesFilesOf, type Test } from './proof.js';
import { Remaining } from './remaining.js';
import type { Repair } from './repairs.js';
import type { OpenChart } from './shared-files.js';
import { failingGroups } from './sift.js';

/** The repairs that could be made together, and the check of the chart with them made. */
export interface ProvedRound {
  made: Map<Repair, Plan>;
  after: Check;
}

export interface RoundInput {
  job: Job;
  before: Check;
  analysis: ChartAnalysis;
  oldValues: Texts;
  /** The other charts of the run that hold one of these files. */
  chartsSharing: (files: TextFile[]) => Promise<OpenChart[]>;
}

const keyOf = (plan: Plan): string =>
  JSON.stringify(editsOf([plan]).map(({ file, start, end, text }) => [file.name, start, end, text]));

/** A repair of an item may be all that its list needs, which the next round shows. */
function liesWithin({ violation: { field: item } }: Repair, { violation: { field: list } }: Repair): boolean {
  return Boolean(item && list && item.manifest.source === list.manifest.source && startsWith(item.path, list.path));
}

/** Proves the repairs that were planned on one check. */
export class Round {
  /** Each repair whose plans have all failed, with the reason of its best. */
  readonly refused = new Map<Repair, Refusal>();
  private readonly failed = new Map<string, Refusal>();
  private readonly failedTests = new Set<string>();
  private readonly tests = new Map<Plan, Test[]>();
  private readonly tested = new Set<Plan>();
  private readonly own: ChartProof;
  private readonly bystanders: ChartProof[] = [];

  constructor(private readonly input: RoundInput) {
    const { job, before, analysis, oldValues } = input;
    this.own = new ChartProof(
      job.helm,
      analysis,
      before.renders.map(({ set }) => set),
      { oldValues, isBystander: false },
    );
  }

  async prove(repairs: Repair[]): Promise<ProvedRound | undefined> {
    try {
      await this.meetBystanders(repairs);
      for (;;) {
        // What a repair that changes behaviour may do must not excuse one that may not.
        const safe = await this.passing(
          repairs.filter(({ isUnsafe }) => !isUnsafe),
          [],
        );
        const made = new Map([
          ...safe,
          ...(await this.passing(
            repairs.filter((repair) => repair.isUnsafe && ![...safe.keys()].some((other) => liesWithin(other, repair))),
            [...safe.values()],
          )),
        ]);
        if (!made.size) return undefined;
        const after = await this.checkedWith(made);
        if (after) return { made, after };
      }
    } finally {
      for (const repair of repairs) {
        const reasons = repair.plans.map((plan) => this.failed.get(keyOf(plan)));
        if (reasons[0] && reasons.every(Boolean)) this.refused.set(repair, reasons[0]);
      }
      for (const proof of [this.own, ...this.bystanders]) proof.close();
    }
  }

  private async meetBystanders(repairs: Repair[]): Promise<void> {
    const files = editsOf(repairs.flatMap(({ plans }) => plans)).map(({ file }) => file);
    for (const { job, loaded } of await this.input.chartsSharing(files)) {
      const { analysis, renders } = await checkChart({ ...job, settings: { ...job.settings, explore: false } }, loaded);
      if (!analysis) continue;
      const sets = renders.length ? renders : (await checkChart(job, loaded)).renders;
      const options = { oldValues: valuesFilesOf(analysis), isBystander: true };
      if (sets.length)
        this.bystanders.push(
          new ChartProof(
            job.helm,
            analysis,
            sets.map(({ set }) => set),
            options,
          ),
        );
    }
  }

  /** The best plan of each repair that passes its tests. One that collides with another waits for the next round. */
  private async passing(repairs: Repair[], beside: Plan[]): Promise<Map<Repair, Plan>> {
    for (;;) {
      const chosen = this.choose(repairs, beside);
      const plans = [...chosen.values()];
      const size = this.failed.size;
      await this.findTests(plans);
      if (this.failed.size > size) continue;
      const fresh = plans.filter((plan) => !this.tested.has(plan));
      if (!fresh.length) return chosen;
      const tests = [otherValuesTest(this.input.job.helm), ...fresh.flatMap((plan) => this.tests.get(plan) ?? [])];
      const passed = plans.filter((plan) => this.tested.has(plan));
      // A repair's next plan mostly fails where its last one did, which spares the other renders.
      if (
        await this.dropFailing(
          fresh,
          tests.filter(({ id }) => this.failedTests.has(id)),
          passed,
        )
      )
        continue;
      await this.dropFailing(fresh, tests, passed);
      for (const plan of fresh) this.tested.add(plan);
    }
  }

  private choose(repairs: Repair[], beside: Plan[]): Map<Repair, Plan> {
    const chosen = new Map<Repair, Plan>();
    const taken = groupBy(editsOf(beside), ({ file }) => file) as Map<TextFile, Plan['edits']>;
    for (const repair of repairs) {
      const plan = repair.plans.find((each) => !this.failed.has(keyOf(each)));
      if (!plan || plan.edits.some((edit) => taken.get(edit.file)?.some((other) => collide(edit, other)))) continue;
      for (const edit of plan.edits) remember(taken, edit.file, () => []).push(edit);
      chosen.set(repair, plan);
    }
    return chosen;
  }

  private async findTests(plans: Plan[]): Promise<void> {
    const fresh = plans.filter((plan) => !this.tests.has(plan));
    for (const proof of fresh.length ? [this.own, ...this.bystanders] : []) {
      const found = await proof.testsFor(fresh);
      for (const [index, plan] of fresh.entries()) {
        const tests = found[index] ?? [];
        if (typeof tests === 'string') remember(this.failed, keyOf(plan), () => tests);
        else remember(this.tests, plan, () => []).push(...tests);
      }
    }
  }

  /** Several repairs may have the same edits, as for the callers of one helper. Those pass or fail as one. */
  private async dropFailing(plans: Plan[], tests: Test[], passed: Plan[] = []): Promise<boolean> {
    const failing = await failingGroups(
      [...groupBy(plans, keyOf).values()],
      uniqueBy(tests, ({ id }) => id),
      passed,
    );
    for (const [[plan], { test, reason }] of failing) {
      if (plan) this.failed.set(keyOf(plan), reason);
      this.failedTests.add(test.id);
    }
    return failing.size > 0;
  }

  /** The check of the repaired chart, unless it tells against a plan. */
  private async checkedWith(made: Map<Repair, Plan>): Promise<Check | undefined> {
    const { job, before, analysis } = this.input;
    const plans = [...made.values()];
    const after = await checkChart(job, editedChart(analysis.program.loaded, textsOf(editsOf(plans))));
    if (await this.dropFailing(plans, this.own.testsLeftBy(before, after, plans))) return undefined;
    const remaining = new Remaining(after, plans);
    const isWorse = after.report.isUnchecked && !before.report.isUnchecked;
    if (isWorse)
      throw new InputError(`The repairs could not be proved, and nothing was changed. ${after.report.problems.at(-1)?.message}`);
    const left = [...made].filter(([{ violation }, plan]) => !plan.judgesItself && remaining.shows(violation, plan));
    for (const [, plan] of left) this.failed.set(keyOf(plan), 'with the edit, the fault still shows');
    return left.length ? undefined : after;
  }
}
