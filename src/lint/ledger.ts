import type { Literal } from '../chart/markers.js';
import type { DomainValue } from '../plan/domain-values.js';
import type { Survey } from '../plan/survey.js';
import type { ValuesSet } from '../plan/values-set.js';
import { judge } from '../rules/judge.js';
import { observe, type Observation } from '../rules/observation.js';
import { cutShortValues } from '../subjects/chart.js';
import { subjectsOf } from '../subjects/collect.js';
import { mentionSubject } from '../subjects/domains.js';
import { foreignDomainSubjects } from '../subjects/foreign-domains.js';
import { valuesBehind } from '../subjects/mentions.js';
import type { Release } from '../subjects/release.js';
import type { Spot, Subject } from '../subjects/subject.js';
import type { Outcome } from './experiment.js';
import type { ChartReport, Job } from './job.js';

/** Is told of every subject, with the name of its set. */
export type SubjectListener = (subject: Subject, valuesSet: string | null) => void;

export interface Showing {
  literal: Literal;
  release: Release;
}

/** What the renders of one chart have shown so far. */
export class Ledger {
  readonly releases: Release[] = [];
  readonly observations: Observation[] = [];
  readonly tried: ChartReport['tried'] = [];
  readonly seen = new Set<Literal>();
  readonly seenInNotes = new Set<Literal>();
  /** The domain values whose default reached the output as a lookup, with the simplest render that showed it. */
  readonly shown = new Map<DomainValue, Showing>();
  readonly cutShort = new Map<DomainValue, { release: Release; spot: Spot }>();

  constructor(
    private readonly job: Job,
    private readonly survey: Survey,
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
    for (const [value, spot] of cutShortValues(release))
      if (!this.cutShort.has(value)) this.cutShort.set(value, { release, spot });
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
    for (const value of valuesBehind(this.survey, showing.literal)) {
      if (showing.release.set.changes.length < (this.shown.get(value)?.release.set.changes.length ?? Infinity))
        this.shown.set(value, showing);
    }
  }

  judge(subjects: Subject[], release?: Release): Observation[] {
    for (const subject of subjects) this.listener?.(subject, release?.set.name ?? null);
    const observations = judge(this.job.rules, subjects).map((verdict) => observe(verdict, release));
    this.observations.push(...observations);
    return observations;
  }
}
