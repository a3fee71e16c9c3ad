import { formatPath } from '../base/json.js';
import { hasSvc } from '../cluster/host-forms.js';
import { answerTo, referencesOf } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Explorer } from '../explore/explorer.js';
import type { RenderLog } from '../explore/render-log.js';
import { subjectsOf } from '../facts/collect.js';
import { referenceSubject } from '../facts/hosts.js';
import { isFieldRef, type Subject } from '../facts/subject.js';
import type { LocatedViolation } from '../findings/located.js';
import { Explainer, lossesIn, type Failure } from '../names/comparison.js';
import { forecastOf } from '../names/forecast.js';
import { Survey } from '../names/survey.js';
import { Trials } from '../names/trials.js';
import { writtenServices } from '../sourcemap/hidden-services.js';
import { keysTestedBy } from '../template/predict.js';
import type { ValuesSet } from '../values/values-set.js';
import type { Assessor } from './assessor.js';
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
    ...done.flatMap(lossesIn),
    ...survey.failing.flatMap((sighting) => explainer.explain(sighting) ?? []),
    ...renders.slice(0, 1).flatMap(unansweredInNotes),
  ];
  return failures.flatMap((failure) => {
    const { fails, resolves } = failure;
    return assessor.ofSubjects(subjectsFor(failure), fails.render).map((violation) => ({
      ...violation,
      set: trials ? smallestSet(trials, failure, violation) : violation.set,
      broken: violation.subject.kind === 'host' ? { fails, resolves } : undefined,
    }));
  });
}

function unansweredInNotes(render: RenderedChart): Failure[] {
  const { notes, resources } = render;
  return (notes ? referencesOf(notes) : [])
    .filter((reference) => hasSvc(reference.name) && !answerTo(resources, reference))
    .map((reference) => ({ fails: { render, reference }, comparison: {}, causes: [] }));
}

function subjectsFor({ fails: { render, reference }, comparison }: Failure): Subject[] {
  const { installation } = unitOfRender(render);
  if (!reference.host?.isCertificateName) return [referenceSubject(installation, reference, comparison)];
  if (!comparison.lostWith) return [];
  // What matters most of a name in a certificate is whether the certificate still covers its Service.
  const ofCertificate = subjectsOf(installation).filter(
    ({ kind, anchor }) =>
      !['host', 'name', 'resource'].includes(kind) && isFieldRef(anchor) && anchor.manifest === reference.manifest,
  );
  return [referenceSubject(installation, reference, comparison), ...ofCertificate];
}

/** The render's set without the changes that neither the reference nor its Service depends on. */
function smallestSet(trials: Trials, { fails, causes }: Failure, { guards, naming, subject }: LocatedViolation): ValuesSet {
  const { render, service } = fails;
  const { program, predictor } = render.sourceMap;
  if (render.set.changes.length < 2 || subject.kind !== 'host') return render.set;
  const meant = service ?? render.resources.services(String(Object(subject.facts.broken).meant))[0];
  const ofService = meant
    ? [...forecastOf(render).guardsOf(meant), ...render.sourceMap.locate({ manifest: meant, path: ['metadata', 'name'] }).guards]
    : [];
  const hiding = meant ? [] : (writtenServices(program, predictor).get(String(subject.facts.serviceName))?.guards ?? []);
  const ofPorts =
    meant && subject.facts.port && Object(subject.facts.port).offered
      ? keysTestedBy(
          render.sourceMap
            .outline(meant)
            .strokesOf(meant)
            .flatMap((stroke) => stroke.guards),
        )
      : [];
  const read = new Set([...keysTestedBy(hiding), ...ofPorts].map((key) => formatPath(predictor.resolve(key).path)));
  return trials.smallerSet(
    render,
    [...guards(), ...naming(), ...ofService],
    (change) =>
      change.kind !== 'value' ||
      causes.some((cause) => cause.kind === 'value' && formatPath(cause.path) === formatPath(change.path)) ||
      read.has(formatPath(change.path)),
  );
}
