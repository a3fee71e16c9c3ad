import type { Literal } from '../chart/markers.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { cutShortValues } from '../domain/chart-subject.js';
import type { DomainValue } from '../domain/domain-values.js';
import { valuesBehind } from '../domain/mentions.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Outcome, Success } from '../render/experiment.js';
import type { ValuesSet } from '../values/values-set.js';

export interface Showing {
  literal: Literal;
  render: RenderedChart;
  /** The render's set, or a smaller one that is certain to show it too. */
  set: ValuesSet;
}

/** A set that Helm was given, with its error if it failed. */
export interface Tried {
  name: string;
  error?: string;
}

/** What the renders of one chart have shown so far. */
export class RenderLog {
  readonly outcomes: Success[] = [];
  /** The renders that are only compared with others. */
  readonly aside: Success[] = [];
  readonly tried: Tried[] = [];
  readonly seen = new Set<Literal>();
  readonly seenInNotes = new Set<Literal>();
  /** The domain values whose default reached the output as a lookup, with the simplest render that showed it. */
  readonly shown = new Map<DomainValue, Showing>();
  readonly cutShort = new Map<DomainValue, { render: RenderedChart; field: FieldRef }>();

  constructor(private readonly analysis: ChartAnalysis) {}

  get renders(): RenderedChart[] {
    return this.outcomes.map(({ render }) => render);
  }

  triedAs({ name }: ValuesSet): Tried | undefined {
    return this.tried.find((other) => other.name === name);
  }

  hasTried(set: ValuesSet): boolean {
    return this.triedAs(set) !== undefined;
  }

  recordAside(set: ValuesSet, outcome: Outcome): void {
    this.noteTried(set, outcome);
    if (outcome.ok) this.aside.push(outcome);
  }

  private noteTried(set: ValuesSet, outcome: Outcome): void {
    this.tried.push(outcome.ok ? { name: set.name } : { name: set.name, error: outcome.error });
  }

  record(set: ValuesSet, outcome: Outcome): void {
    this.noteTried(set, outcome);
    if (!outcome.ok) return;
    const { render, unprobed, seen } = outcome;
    this.outcomes.push(outcome);
    for (const literal of seen) this.seen.add(literal);
    // The rest bears on how the chart offers its domain, which is not judged for one installation.
    if (this.analysis.settings.isInstallation) return;
    for (const { literal, use } of unprobed) {
      if (literal && !this.seen.has(literal)) this.seenInNotes.add(literal);
      else if (literal && use === 'lookup') this.noteShown({ literal, render, set: render.set });
    }
    for (const [value, field] of cutShortValues(render))
      if (!this.cutShort.has(value)) this.cutShort.set(value, { render, field });
  }

  private noteShown(showing: Showing): void {
    // An imported default stands under two keys, and it comes out through the one that is read.
    const behind = valuesBehind(this.analysis, showing.literal);
    const read = behind.filter(({ isRead }) => isRead);
    for (const value of read.length ? read : behind) {
      if (showing.set.changes.length < (this.shown.get(value)?.set.changes.length ?? Infinity)) this.shown.set(value, showing);
    }
  }
}
