import { hasSvc } from '../cluster/host-forms.js';
import { answerTo, referencesOf } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Explorer } from '../explore/explorer.js';
import type { RenderLog } from '../explore/render-log.js';
import { subjectsOf } from '../facts/collect.js';
import { referenceSubject } from '../facts/hosts.js';
import { isFieldRef } from '../facts/subject.js';
import type { LocatedViolation } from '../findings/located.js';
import { Explainer, lossesIn, type Failure } from '../names/comparison.js';
import { smallestSet } from '../names/smallest-set.js';
import { Survey } from '../names/survey.js';
import { Trials } from '../names/trials.js';
import type { Assessor } from './assessor.js';
import { serviceViolations } from './services.js';
import { unitOfRender } from './unit.js';

/** Judges a chart's references, by comparing its installations. Without an explorer, those are only the supplied sets. */
export async function compareInstallations(
  explorer: Explorer | undefined,
  log: RenderLog,
  assessor: Assessor,
): Promise<LocatedViolation[]> {
  const { renders } = log;
  const trials = explorer && new Trials(explorer, renders);
  const survey = new Survey(trials);
  await survey.run(renders);
  const done = trials?.done ?? [];
  const explainer = new Explainer(renders, done);
  const failures = [
    ...lossesIn(done),
    ...survey.failing.flatMap((sighting) => explainer.explain(sighting) ?? []),
    ...renders.slice(0, 1).flatMap(unansweredInNotes),
  ];
  const ofReferences = failures.flatMap((failure) => {
    const { fails, resolves } = failure;
    return violationsOf(failure, assessor).map((violation) => ({
      ...violation,
      set:
        trials && violation.subject.kind === 'host'
          ? smallestSet(trials, failure, [...violation.guards(), ...violation.naming()])
          : violation.set,
      broken: violation.subject.kind === 'host' ? { fails, resolves } : undefined,
    }));
  });
  return [...ofReferences, ...(await serviceViolations(trials, renders, assessor))];
}

function unansweredInNotes(render: RenderedChart): Failure[] {
  const { notes, resources } = render;
  return (notes ? referencesOf(notes) : [])
    .filter((reference) => hasSvc(reference.name) && !answerTo(resources, reference))
    .map((reference) => ({ fails: { render, reference }, comparison: {}, causes: [] }));
}

function violationsOf({ fails: { render, reference }, comparison }: Failure, assessor: Assessor): LocatedViolation[] {
  const { installation } = unitOfRender(render);
  const ofReference = (): LocatedViolation[] =>
    assessor.ofSubjects([referenceSubject(installation, reference, comparison)], render);
  if (!reference.host?.isCertificateName) return ofReference();
  if (!comparison.lostWith) return [];
  // What matters most of a name in a certificate is whether the certificate still covers its Service.
  const subjects = subjectsOf(installation).filter(
    ({ kind, anchor }) =>
      !['host', 'name', 'resource'].includes(kind) && isFieldRef(anchor) && anchor.manifest === reference.manifest,
  );
  const ofCertificate = assessor.ofSubjects(subjects, render);
  return ofCertificate.length ? ofCertificate : ofReference();
}
