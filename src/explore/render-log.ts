import type { Literal } from '../chart/markers.js';
import type { DomainValue } from '../domain/domain-values.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { ValuesSet } from '../values/values-set.js';
import { judge } from '../rules/judge.js';
import { observe, type LocatedViolation } from '../findings/located.js';
import { cutShortValues } from '../domain/chart-subject.js';
import { subjectsOf } from '../facts/collect.js';
import { mentionSubject } from '../domain/domain-subjects.js';
import { foreignDomainSubjects } from '../domain/foreign-domains.js';
import { valuesBehind } from '../domain/mentions.js';
import type { Release } from '../resources/resources.js';
import type { FieldRef, Subject } from '../facts/subject.js';
import type { Outcome } from '../render/experiment.js';
import type { ChartReport, Job } from '../run/job.js';

/** Is told of every subject, with the name of its set. */
export type SubjectListener = (subject: Subject, valuesSet: string | null) => void;

export interface Showing {
  literal: Literal;
  release: Release;
}

/** What the renders of one chart have shown so far. */
export class RenderLog {
  readonly releases: Release[] = [];
  readonly violations: LocatedViolation[] = [];
  readonly tried: ChartReport['tried'] = [];
  readonly seen = new Set<Literal>();
  readonly seenInNotes = new Set<Literal>();
  /** The domain values whose default reached the output as a lookup, with the simplest render that showed it. */
  readonly shown = new Map<DomainValue, Showing>();
  readonly cutShort = new Map<DomainValue, { release: Release; field: FieldRef }>();

  constructor(
    private readonly job: Job,
    private readonly analysis: ChartAnalysis,
    private readonly listener?: SubjectListener,
  ) {}

  hasTried({ name }: ValuesSet): boolean {
    return this.tried.some((other) => other.name === name);
  }

  record(set: ValuesSet, outcome: Outcome): void {
    this.tried.push(outcome.ok ? { name: set.name } : { name: set.name, error: outcome.error });
    if (!outcome.ok) return;
    const { release, mentions, unprobed, seen } = outcome;
    this.releases.push(release);
    for (const literal of seen) this.seen.add(literal);
    for (const { literal, use } of unprobed) {
      if (literal && !this.seen.has(literal)) this.seenInNotes.add(literal);
      else if (literal && use === 'lookup') this.noteShown({ literal, release });
    }
    for (const [value, field] of cutShortValues(release))
      if (!this.cutShort.has(value)) this.cutShort.set(value, { release, field });
    this.judge(
      mentions.all.map((mention) => mentionSubject(mentions.release, mention)),
      mentions.release,
    );
    this.judge(
      subjectsOf(release, Boolean(this.listener) || this.job.rules.some(({ subject }) => subject === 'resource')),
      release,
    );
    if (this.job.settings.clusterDomain) this.judge(foreignDomainSubjects(release), release);
  }

  private noteShown(showing: Showing): void {
    for (const value of valuesBehind(this.analysis, showing.literal)) {
      if (showing.release.set.changes.length < (this.shown.get(value)?.release.set.changes.length ?? Infinity))
        this.shown.set(value, showing);
    }
  }

  judge(subjects: Subject[], release?: Release): LocatedViolation[] {
    for (const subject of subjects) this.listener?.(subject, release?.set.name ?? null);
    const violations = judge(this.job.rules, subjects).map((violation) => observe(violation, release));
    this.violations.push(...violations);
    return violations;
  }
}
