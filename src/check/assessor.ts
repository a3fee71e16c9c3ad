import { remember } from '../base/collections.js';
import { mentionSubject } from '../domain/domain-subjects.js';
import { foreignDomainSubjects } from '../domain/foreign-domains.js';
import { installationOf, type RenderedChart } from '../domain/rendered-chart.js';
import { subjectsOf } from '../facts/collect.js';
import type { Subject } from '../facts/subject.js';
import { Ignores } from '../findings/ignores.js';
import { forInstaller } from '../findings/installer-advice.js';
import { applyConfig } from '../findings/levels.js';
import { locate, locateInRender, type LocatedViolation } from '../findings/located.js';
import type { Success } from '../render/experiment.js';
import { judge } from '../rules/judge.js';
import type { Job } from './job.js';

/** Is told of every subject, with the name of its set. */
export type SubjectListener = (subject: Subject, valuesSet: string | null) => void;

/** Takes one chart's subjects through the rules, the source map and the config. */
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
        const foreign = this.job.settings.clusterDomain ? foreignDomainSubjects(render) : [];
        return [
          ...this.ofSubjects(
            mentions.all.map((mention) => mentionSubject(mentions.render, mention)),
            mentions.render,
          ),
          ...this.ofSubjects([...subjectsOf(installationOf(render)), ...foreign], render),
        ];
      }),
    );
  }

  ofSubjects(subjects: Subject[], render?: RenderedChart): LocatedViolation[] {
    const { rules, settings } = this.job;
    for (const subject of subjects) this.listener?.(subject, render?.set.name ?? null);
    const located = judge(rules, subjects).map((violation) => (render ? locateInRender(violation, render) : locate(violation)));
    return applyConfig(this.ignores, settings.clusterDomain ? located.map(forInstaller) : located);
  }
}
