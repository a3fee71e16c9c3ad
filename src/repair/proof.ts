import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { remember, uniqueBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { textOf } from '../base/text-file.js';
import { digest } from '../base/text.js';
import { allCharts } from '../chart/chart.js';
import type { Manifest } from '../cluster/manifest.js';
import { serviceOf } from '../cluster/resolve.js';
import { Resources } from '../cluster/resources.js';
import type { Check } from '../check/check.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { parseManifests, splitDocuments, withoutCrdSchema } from '../render/output.js';
import { Renderer } from '../render/renderer.js';
import type { Helm } from '../tools/helm.js';
import { describeChanges } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import { compare, isChecksum, splitAtWords, wordByWord, type Comparison, type Difference, type Output } from './differences.js';
import { editedChart, identityOf, textsOf, type Texts } from './edited-chart.js';
import { valuesFileOf } from './new-value.js';
import { editsOf, type Plan, type Refusal } from './plan.js';
import { WayCover, withChanges } from './proof-sets.js';
import { waysToEdits } from './ways.js';

const CLOCK_TICK_MS = 1100;
const MAX_NAMED_CHANGES = 3;

/** One thing that plans must pass. */
export interface Test {
  id: string;
  failureOf: (plans: Plan[]) => Promise<Refusal | undefined>;
}

export interface ProofOptions {
  /** The values.yaml files as they were before any repair. */
  oldValues: Texts;
  /** The plans are another chart's, whose files this one shares. */
  isBystander: boolean;
}

export const valuesFilesOf = ({ program }: ChartAnalysis): Texts =>
  new Map(
    allCharts(program.loaded.top)
      .map(valuesFileOf)
      .map((file) => [identityOf(file), textOf(file)]),
  );

/** Renders one chart with and without edits, and tells whether they change only what they are meant to. */
export class ChartProof {
  private readonly cover: WayCover;
  private readonly renderers = new Map<string, Renderer>();
  private readonly outputs = new Map<string, Promise<Output | undefined>>();
  private readonly parsed = new Map<string, Manifest[]>();
  /** The places that differ between two renders of the untouched chart. */
  private readonly random = new Set<string>();
  /** What one repeated render shows to be random spares the next. */
  private readonly inTurn = pLimit(1);

  /** The chart renders under each of `rendered`. */
  constructor(
    private readonly helm: Helm,
    private readonly analysis: ChartAnalysis,
    private readonly rendered: ValuesSet[],
    private readonly options: ProofOptions,
  ) {
    this.cover = new WayCover(analysis, rendered);
  }

  /** What each plan must pass, or why it cannot be proved. */
  async testsFor(plans: Plan[]): Promise<(Test[] | Refusal)[]> {
    const { program } = this.analysis;
    const { isBystander } = this.options;
    if (!program.isComplete) return plans.map(() => `the templates${this.where} are too large to follow every way to the output`);
    const ways = waysToEdits(
      program,
      plans.flatMap(({ edits }) => edits),
    );
    const supplied = this.rendered.filter(({ base }) => !base);
    const testsOf = async (plan: Plan): Promise<Test[] | Refusal> => {
      const cover = this.cover.setsFor(plan, ways, (!isBystander && plan.moreWays?.()) || []);
      if (typeof cover === 'string') return cover + this.where;
      for (const set of cover)
        if (!(await this.untouched(new Map(), set)))
          return `the untouched chart does not render under ${this.describe(set)}, so there is nothing to compare with`;
      const everywhere = (plan.onEveryWay ?? []).filter(
        (changes) => !isBystander || changes.every(({ kind }) => kind !== 'value'),
      );
      const varied = [
        ...((!isBystander && plan.sets?.()) || []),
        ...everywhere.flatMap((changes) => cover.map((set) => withChanges(set, changes))),
      ];
      const withOldValues = this.changesValues(plan) ? (cover.length ? cover : this.rendered.slice(0, 1)) : [];
      return [
        ...[...varied, ...cover, ...supplied].map((set) => this.testOf(set)),
        ...withOldValues.map((set) => this.testOf(set, this.options.oldValues)),
      ];
    };
    return Promise.all(plans.map(testsOf));
  }

  /** A test for each set of the first check whose render the second does not show to be right. */
  testsLeftBy(before: Check, after: Check, plans: Plan[]): Test[] {
    const later = new Map(after.renders.map(({ set, resources }) => [set.name, resources]));
    return before.renders.flatMap(({ set, resources }) => {
      const fresh = later.get(set.name);
      const comparison = fresh && compare({ text: '', resources }, { text: '', resources: fresh });
      // Markers get into checksums, and the tests that have passed have seen those.
      return comparison && this.unexplained(comparison, plans).every(isChecksum) ? [] : [this.testOf(set)];
    });
  }

  close(): void {
    for (const renderer of this.renderers.values()) renderer.close();
  }

  private get where(): string {
    return this.options.isBystander ? ` in ${this.analysis.program.loaded.location.label}, which shares the file` : '';
  }

  /** An explored set may have dozens of changes, and the last are those that the proof made. */
  private describe({ base, name, changes, world }: ValuesSet): string {
    const last = describeChanges(changes.slice(-MAX_NAMED_CHANGES), world).replace(/=\[.*\]/, '=[...]');
    const over = base?.files.length ? ` over ${base.name}` : '';
    return (base ? last + (changes.length > MAX_NAMED_CHANGES ? ' and more' : '') + over : name) + this.where;
  }

  private changesValues(plan: Plan): boolean {
    const texts = new Map([...valuesFilesOf(this.analysis), ...textsOf(editsOf([plan]))]);
    return [...this.options.oldValues].some(([file, text]) => texts.get(file) !== text);
  }

  /** `kept` are files that no edit reaches. */
  private testOf(set: ValuesSet, kept: Texts = new Map()): Test {
    const name = this.describe(set) + (kept.size ? ', with "helm upgrade --reuse-values"' : '');
    const withKept = (texts: Texts): Texts => new Map([...texts, ...kept]);
    const failureOf = async (plans: Plan[]): Promise<Refusal | undefined> => {
      const edited = this.render(withKept(textsOf(editsOf(plans))), set);
      const [after] = await Promise.all([edited, this.untouched(kept, set)]);
      let failure: Refusal | undefined;
      for (const texts of this.intendedTexts(plans, set).map(withKept)) {
        const before = await this.untouched(texts, set);
        if (!before) continue;
        if (!after) return `with the edit, the chart does not render under ${name}`;
        const comparison = compare(before, after);
        const objection = plans.map((plan) => plan.objection?.(comparison, set)).find(Boolean);
        if (objection) return `${objection} under ${name}`;
        if (!this.unexplained(comparison, plans).length) return undefined;
        const [open] = await this.inTurn(() => this.unexplainedByChance(comparison, plans, () => this.render(texts, set)));
        if (!open) return undefined;
        failure = `the edit would change the output under ${name}, in ${open.manifest.source.replace(/^[^/]*\//, '')}`;
      }
      return failure;
    };
    return { id: `${set.name} ${kept.size}${this.where}`, failureOf };
  }

  /** Of two values that an edit reads, we do not know which wins, or whether a default does. */
  private intendedTexts(plans: Plan[], set: ValuesSet): Texts[] {
    const intended = plans.map((plan) => plan.intended?.(this.analysis.program, set) ?? []);
    const picked = [0, -1].map((pick) => textsOf(intended.flatMap((edits) => edits.at(pick) ?? [])));
    return uniqueBy([...picked, new Map<string, string>()], keyOf);
  }

  private unexplained(comparison: Comparison, plans: Plan[]): Difference[] {
    const isOfOnePlan = (difference: Difference): boolean => plans.some((plan) => plan.accountsFor?.(difference, comparison));
    // Several plans may each mend a word of one config file.
    const isMeant = (difference: Difference): boolean =>
      isOfOnePlan(difference) || Boolean(wordByWord(difference)?.every(isOfOnePlan));
    const others = comparison.differences.filter((each) => !isMeant(each));
    const hasMeant = others.length < comparison.differences.length;
    return others.filter(
      (each) => !(hasMeant && isChecksum(each)) && !(this.random.has(each.place) && keepsNames(each, comparison)),
    );
  }

  private async unexplainedByChance(
    comparison: Comparison,
    plans: Plan[],
    renderAgain: () => Promise<Output | undefined>,
  ): Promise<Difference[]> {
    const open = this.unexplained(comparison, plans);
    if (!open.length || repeated.has(comparison.before)) return open;
    // The second render waits, so that a time stamp differs as surely as a password does.
    if (open.some((each) => isChecksum(each) || /\d:\d\d:\d\d|\d{10}/.test(each.before ?? ''))) await sleep(CLOCK_TICK_MS);
    const again = await renderAgain();
    repeated.add(comparison.before);
    for (const { place } of again ? compare(comparison.before, again).differences : []) this.random.add(place);
    const hasRandomKeys = again && compare(comparison.before, again).differences.some(({ after }) => after === undefined);
    return this.unexplained(comparison, plans).filter(
      ({ before, after }) => !hasRandomKeys || before !== undefined || domainsIn(after),
    );
  }

  private untouched(texts: Texts, set: ValuesSet): Promise<Output | undefined> {
    return remember(this.outputs, `${keyOf(texts)} ${set.name}`, () => this.render(texts, set));
  }

  private async render(texts: Texts, set: ValuesSet): Promise<Output | undefined> {
    const { helm, analysis, parsed } = this;
    const renderer = remember(this.renderers, keyOf(texts), () => {
      const loaded = editedChart(analysis.program.loaded, texts);
      return new Renderer(helm, { ...analysis, program: { ...analysis.program, loaded } });
    });
    const result = await renderer.renderForProof(set);
    // A Helm that was stopped has said nothing about the edit.
    if (!result.ok && result.stopped)
      throw new InputError(`The repairs could not be proved, and nothing was changed. ${result.error}`);
    if (!result.ok) return undefined;
    const { namespace } = set.world;
    const documents = splitDocuments(result.stdout).map((document) => ({
      document,
      key: digest(namespace, document.source, document.text),
    }));
    const fresh = documents.filter(({ key }) => !parsed.has(key));
    const manifests = await parseManifests(
      helm,
      fresh.map(({ document }) => withoutCrdSchema(document)),
      namespace,
    );
    fresh.forEach(({ key }, index) => parsed.set(key, manifests[index] ?? []));
    return {
      text: result.stdout,
      resources: new Resources(
        documents.flatMap(({ key }) => parsed.get(key) ?? []),
        namespace,
      ),
    };
  }
}

/** The outputs that have been compared with a second render of their own. */
const repeated = new WeakSet<Output>();

const keyOf = (texts: Texts): string => digest(...[...texts].flat());

const domainsIn = (text = ''): string => (text.match(/\.svc\b[\w.-]*|cluster\\*\.local\b/gi) ?? []).join();

/** In a text that is partly random, the domains and the names that resolve must still be the same. */
function keepsNames({ manifest, before, after }: Difference, { before: { resources } }: Comparison): boolean {
  const words = new Set(splitAtWords(after));
  return (
    domainsIn(before) === domainsIn(after) &&
    splitAtWords(before).every((word) => words.has(word) || !serviceOf(resources, word, manifest.namespace))
  );
}
