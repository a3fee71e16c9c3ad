import { remember } from '../base/collections.js';
import { mentionSubject } from '../domain/domain-subjects.js';
import { foreignDomainSubjects } from '../domain/foreign-domains.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { subjectsOf } from '../facts/collect.js';
import { writtenDomainSubjects } from '../facts/domains.js';
import type { Subject } from '../facts/subject.js';
import { Ignores } from '../findings/ignores.js';
import { forInstaller } from '../findings/installer-advice.js';
import { applyConfig } from '../findings/levels.js';
import { locate, type LocatedViolation } from '../findings/located.js';
import type { Success } from '../render/experiment.js';
import { judge } from '../rules/judge.js';
import type { Job } from './job.js';
import { isLeftToLookup } from './lookups.js';
import { unitOfRender, type Cluster, type Unit } from './unit.js';

/** Is told of every subject, with the name of its set. */
export type SubjectListener = (subject: Subject, valuesSet: string | null) => void;

/** Takes the subjects of one chart, release or file through the rules, the source map and the config. */
export class Assessor {
  readonly ignores: Ignores;
  private readonly known = new Map<Success, LocatedViolation[]>();

  constructor(
    private readonly job: Job,
    private readonly listener?: SubjectListener,
  ) {
    this.ignores = new Ignores(job.config);
  }

  /** Each render is judged once, however often it is asked for. */
  ofRenders(outcomes: Success[]): LocatedViolation[] {
    return outcomes.flatMap((outcome) =>
      remember(this.known, outcome, () => {
        const { render, mentions } = outcome;
        return [
          ...this.ofSubjects(
            mentions.all.map((mention) => mentionSubject(mentions.render, mention)),
            mentions.render,
          ),
          ...this.ofUnit(unitOfRender(render)),
        ];
      }),
    );
  }

  /** What is wrong with the unit's manifests in that cluster, or else where they are installed alone. */
  ofUnit(unit: Unit, cluster?: Cluster): LocatedViolation[] {
    const { render } = unit;
    const own = unit.installation.resources.manifests;
    const installation = { ...unit.installation, ...cluster };
    const ofDomain = !render
      ? writtenDomainSubjects({ ...installation, resources: installation.resources.part(own) })
      : installation.clusterDomain
        ? foreignDomainSubjects(render)
        : [];
    return this.assess([...subjectsOf(installation, cluster && own), ...ofDomain], unit);
  }

  ofSubjects(subjects: Subject[], render?: RenderedChart): LocatedViolation[] {
    return this.assess(subjects, render && unitOfRender(render));
  }

  /** Subjects of no unit are about a chart's source. */
  private assess(all: Subject[], unit?: Unit): LocatedViolation[] {
    const { rules, settings } = this.job;
    const hasChart = !unit || unit.render;
    // Without its domain, no domain is a fault of an installation.
    const subjects =
      hasChart && settings.isInstallation && !settings.clusterDomain ? all.filter(({ kind }) => kind !== 'domain') : all;
    for (const subject of subjects) this.listener?.(subject, unit?.render?.set.name ?? null);
    const located = judge(rules, subjects, hasChart ? 'chart' : 'manifests')
      .map((each) => (unit?.locate ?? locate)(each))
      .filter((each) => !(unit?.render && isLeftToLookup(each, unit.render)));
    return applyConfig(this.ignores, hasChart && settings.isInstallation ? located.map(forInstaller) : located);
  }
}
