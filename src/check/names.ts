import { groupBy } from '../base/collections.js';
import { hasSvc } from '../cluster/host-forms.js';
import { isMalformed } from '../cluster/host-names.js';
import { answerTo, fieldOfReference, isNameToSpare, referencesOf } from '../cluster/references.js';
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
import { isUntraced } from '../sourcemap/helpers.js';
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
  const ofReferences = withoutLaterTurns(failures).flatMap((failure) => {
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

/** The first member that a loop names stands for the others, whose line the source map does not know. */
function withoutLaterTurns(failures: Failure[]): Failure[] {
  const turns = groupBy(
    failures,
    ({ fails: { render, reference } }) =>
      `${render.set.name} ${reference.manifest.source} ${reference.path.join()} ${reference.name.replace(/-\d+\./, '.')}`,
  );
  const later = new Set([...turns.values()].flatMap((alike) => alike.slice(1)));
  return failures.filter(
    (each) => !later.has(each) || !isUntraced(each.fails.render.sourceMap, fieldOfReference(each.fails.reference)),
  );
}

function unansweredInNotes(render: RenderedChart): Failure[] {
  const { notes, resources } = render;
  return (notes ? referencesOf(notes) : [])
    .filter((reference) => hasSvc(reference.name) && !answerTo(resources, reference))
    .map((reference) => ({ fails: { render, reference }, comparison: {}, causes: [] }));
}

function violationsOf({ fails: { render, reference, service }, comparison }: Failure, assessor: Assessor): LocatedViolation[] {
  const { installation } = unitOfRender(render);
  const ofReference = (): LocatedViolation[] =>
    assessor.ofSubjects([referenceSubject(installation, reference, comparison)], render);
  if (!reference.host?.isCertificateName) return ofReference();
  if (!service || isNameToSpare(render.resources, reference, service) || isMalformed(reference.name)) return [];
  // What matters most of a name in a certificate is whether the certificate still covers its Service.
  const subjects = subjectsOf(installation).filter(
    ({ kind, anchor }) =>
      !['host', 'name', 'resource'].includes(kind) && isFieldRef(anchor) && anchor.manifest === reference.manifest,
  );
  return [...assessor.ofSubjects(subjects, render), ...ofReference()];
}
