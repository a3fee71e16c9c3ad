import { asText, getIn, type Path } from '../base/json.js';
import { dialledPortOf, portsMissedBy, reachesPods, servicePortFor } from '../cluster/dialled-port.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import { servicePortsOf } from '../cluster/ports.js';
import { destinationOf, fieldOfReference } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { BrokenReference, Sighting } from '../names/sightings.js';
import { wordingOf, type Wording } from './code/field-phrase.js';
import { releaseNamespaceAt } from './code/porting.js';
import type { Word } from './code/slot.js';
import type { Refusal } from './plan.js';

/** A word of a reference that differs from what its Service has. */
export interface BrokenPart {
  aspect: 'name' | 'namespace' | 'port';
  field: FieldRef;
  word: Word;
  /** The field that the word must agree with. */
  model: FieldRef;
  /** How the templates write that field. */
  wording?: Wording;
}

const NAME = ['metadata', 'name'];
const NAMESPACE = ['metadata', 'namespace'];

const releaseNamespace: Wording = (to) => {
  const code = releaseNamespaceAt(to);
  return code ? [{ code }] : undefined;
};

export const nameWording = (render: RenderedChart, manifest: Manifest): Wording | undefined => wordingOf(render, manifest, NAME);

export const namespaceWording = (render: RenderedChart, manifest: Manifest): Wording | undefined =>
  getIn(manifest.body, NAMESPACE) === undefined ? releaseNamespace : wordingOf(render, manifest, NAMESPACE, releaseNamespace);

/** The word in the field's text that follows `lead`. */
function wordIn(field: FieldRef, text: string, lead: string): Word {
  const whole = field.text ?? asText(getIn(field.manifest.body, field.path));
  const start = Math.max(0, whole.toLowerCase().indexOf(lead + text)) + lead.length;
  return {
    text: whole.slice(start, start + text.length),
    before: whole.slice(0, start),
    after: whole.slice(start + text.length),
  };
}

/** What must change for the reference to reach the Service that it means. */
export function brokenParts({ fails, resolves }: BrokenReference, service: Manifest): BrokenPart[] | Refusal {
  const { render, reference } = fails;
  const { resources } = render;
  const destination = destinationOf(resources, reference);
  if (!destination) return 'the name is put together at run time';
  const field = fieldOfReference(reference);
  const parts: BrokenPart[] = [];
  const add = (aspect: BrokenPart['aspect'], at: FieldRef, word: Word, manifest: Manifest, path: Path): void => {
    const wording = aspect === 'namespace' ? namespaceWording(render, manifest) : wordingOf(render, manifest, path);
    parts.push({ aspect, field: at, word, model: { manifest, path }, wording });
  };

  const [, setName] = /^(.*)-(?:\d+|\W+)$/.exec(destination.pod ?? '') ?? [];
  const sets = resources.ofKind('StatefulSet').filter(({ body }) => getIn(body, ['spec', 'serviceName']) === service.name);
  const [members, others] =
    sets.length > 1 ? sets.filter(({ name }) => name.split('-').at(-1) === setName?.split('-').at(-1)) : sets;
  if (setName && members && !others && members.name !== setName) add('name', field, wordIn(field, setName, ''), members, NAME);
  if (destination.service !== service.name)
    add('name', field, wordIn(field, destination.service, destination.pod ? '.' : ''), service, NAME);

  if (destination.namespace !== service.namespace) {
    if (destination.namesNamespace && !reference.text.includes(destination.namespace))
      return 'its namespace is put in at run time';
    if (!destination.namesNamespace)
      return 'a short name reaches only its own namespace, and a longer one would change the output';
    if (resources.pods.length && !resources.pods.some(({ manifest }) => manifest.namespace === service.namespace))
      return 'it is the Service that stays behind, in a namespace without pods';
    const own = reference.namespacePath && { manifest: reference.manifest, path: reference.namespacePath };
    const word = wordIn(own ?? field, destination.namespace, own ? '' : `${destination.service}.`);
    add('namespace', own ?? field, word, service, NAMESPACE);
  }

  const dialled = dialledPortOf(reference);
  if (dialled && portsMissedBy(resources, reference, service)) {
    if (!resolves && parts.some(({ aspect }) => aspect === 'name'))
      return 'the nearest Service has neither its name nor its port';
    const path = dialled.isImplied ? undefined : portMeant(fails, service, resolves);
    const lead = dialled.field.text?.includes(':') ? ':' : '';
    if (path) add('port', dialled.field, wordIn(dialled.field, String(dialled.port), lead), service, path);
    else if (!parts.length)
      return dialled.isImplied
        ? 'its port is implied, and writing one would change the output'
        : "nothing shows which of the Service's ports it means";
  }
  return parts;
}

/** The field of the Service that holds the port which the reference has to dial. */
function portMeant({ reference }: Sighting, service: Manifest, resolves?: Sighting): Path | undefined {
  const { port } = dialledPortOf(reference) ?? {};
  const ports = servicePortsOf(service);
  const reached = resolves?.service && servicePortFor(resolves.render.resources, resolves.reference, resolves.service);
  const candidates = reached
    ? ports.filter(({ name }) => name === reached.name)
    : ports.filter(({ targetPort }) => ports.length === 1 || targetPort === port);
  const [meant, other] = candidates;
  if (!meant || other) return undefined;
  if (typeof port === 'string') return meant.name ? [...meant.path, 'name'] : undefined;
  const target = getIn(service.body, [...meant.path, 'targetPort']);
  if (!reachesPods(reference, service) || target === undefined) return [...meant.path, 'port'];
  return typeof target === 'number' ? [...meant.path, 'targetPort'] : undefined;
}
