import { hasSvc } from '../cluster/host-forms.js';
import { answerTo, referencesOf, type Reference } from '../cluster/references.js';
import { installationOf, type RenderedChart } from '../domain/rendered-chart.js';
import type { Explorer } from '../explore/explorer.js';
import type { RenderLog } from '../explore/render-log.js';
import { subjectsOf } from '../facts/collect.js';
import { referenceSubject } from '../facts/hosts.js';
import type { Installation } from '../facts/installation.js';
import { isFieldRef, type Subject } from '../facts/subject.js';
import type { HostFacts } from '../facts/types.js';
import type { LocatedViolation } from '../findings/located.js';
import { findPartings, type Parting } from '../names/comparison.js';
import type { Assessor } from './assessor.js';

/** Judges each reference that has its Service in one installation and none in another. */
export async function compareInstallations(explorer: Explorer, log: RenderLog, assessor: Assessor): Promise<LocatedViolation[]> {
  const partings = await findPartings(explorer, log.renders);
  return [...partings, ...log.renders.slice(0, 1).flatMap(unansweredInNotes)].flatMap(({ render, reference, set, facts }) =>
    assessor
      .ofSubjects(subjectsFor(installationOf(render), reference, facts), render)
      .map((violation) => ({ ...violation, set })),
  );
}

function unansweredInNotes(render: RenderedChart): Parting[] {
  const { notes, resources, set } = render;
  return (notes ? referencesOf(notes) : [])
    .filter((reference) => hasSvc(reference.name) && !answerTo(resources, reference))
    .map((reference) => ({ render, reference, set, facts: { use: 'notes', isInNotes: true } }));
}

function subjectsFor(installation: Installation, reference: Reference, facts: HostFacts): Subject[] {
  if (!reference.host?.isCertificateName) return [referenceSubject(installation, reference, facts)];
  // What matters of a name in a certificate is whether the certificate still covers its Service.
  return subjectsOf(installation).filter(
    ({ kind, anchor }) =>
      !['host', 'name', 'resource'].includes(kind) && isFieldRef(anchor) && anchor.manifest === reference.manifest,
  );
}
