import { groupBy, remember, uniqueBy } from '../base/collections.js';
import { asText, formatPath, startsWith, type Path } from '../base/json.js';
import { rank, type Severity } from '../base/severity.js';
import { textOf } from '../base/text-file.js';
import { compareText, positionAt, unique } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { inputsOf } from '../cluster/pod-inputs.js';
import type { Resources } from '../cluster/resources.js';
import { isFieldRef, type Subject } from '../facts/subject.js';
import type { HostFacts } from '../facts/types.js';
import type { LocatedViolation } from '../findings/located.js';
import { hideInFlags } from '../findings/redact.js';
import { namingUnknowns } from '../releases/install/secrets.js';
import type { Judged } from './judged.js';

/** One name that one workload or resource dials. `--print-names json` prints a list of these. */
export interface Dialling {
  /** The path of the chart, release or file. */
  chart: string;
  namespace: string;
  from: string;
  /** The ConfigMap or Secret that the workload reads it from. */
  via: string | null;
  name: string;
  file: string;
  line: number;
  state: 'answered' | 'broken' | 'unknown';
  answer: string;
  findings: { rule: string; severity: Severity }[];
  /** Null for the defaults. */
  seenWith: string | null;
}

function answerOf({ isAnswered, serviceName, service, operatorResource, broken = {} }: HostFacts, isBroken: boolean): string {
  const { fault, meant = serviceName, foundIn = service?.renderedIn?.join(', ') } = broken;
  if (fault === 'hook-order') return `nothing yet: Service/${meant} comes after the hook`;
  if (isAnswered) return service ? `Service/${serviceName}` : 'a host alias';
  if (fault === 'switched-off') return 'nothing: its Service is switched off';
  if (foundIn && serviceName && meant === serviceName) return `nothing: Service/${meant} is in ${foundIn}`;
  if (!isBroken) return operatorResource ? `perhaps the operator of ${operatorResource}` : 'something else';
  return meant === serviceName ? 'nothing' : `nothing: meant for Service/${meant}`;
}

/** Any word in a setting may be a host. One that nothing answers is listed only if it is written as one, neither by our exploring nor in a Secret. */
function isInCluster(
  { purpose, isAnswered, hasSvc, isInUrl, port, use, resource }: HostFacts,
  valuesSet: string | null,
): boolean {
  const isWrittenAsHost =
    (isInUrl || port || use !== 'program') && !valuesSet?.startsWith('explored') && !resource?.startsWith('Secret/');
  return Boolean(purpose && (isAnswered || hasSvc || isWrittenAsHost));
}

const readers = new WeakMap<Resources, Map<Manifest, { path: Path; workload: Manifest }[]>>();

/** The workloads whose programs read a field. */
function workloadsReading(resources: Resources, { manifest, path }: FieldRef): Manifest[] {
  const index = remember(readers, resources, () => {
    const inputs = resources.pods.flatMap((pod) =>
      inputsOf(resources, pod).map((input) => ({ ...input, workload: pod.manifest })),
    );
    return groupBy(inputs, (input) => input.manifest);
  });
  return unique((index.get(manifest) ?? []).flatMap((input) => (startsWith(path, input.path) ? [input.workload] : [])));
}

/** The field with the name. A webhook's subject is anchored at its namespace. */
function fieldOf({ fields, anchor }: Subject): FieldRef | undefined {
  const field = fields?.name ?? anchor;
  return isFieldRef(field) ? field : undefined;
}

const keyOf = ({ manifest, path }: FieldRef): string => [resourceName(manifest), manifest.namespace, formatPath(path)].join('\n');

/** Gives the violations that are about a host: its own, and those of the domain in it. */
function violationFinder(violations: LocatedViolation[]): (subject: Subject, field: FieldRef) => LocatedViolation[] {
  const bySubject = groupBy(violations, ({ subject }) => subject);
  const ofDomains = groupBy(violations, ({ subject, field }) => subject.kind === 'domain' && field && keyOf(field));
  return (subject, field) => [
    ...(bySubject.get(subject) ?? []),
    ...(ofDomains.get(keyOf(field)) ?? []).filter((violation) => {
      const host = violation.field?.text?.toLowerCase() ?? '';
      return asText(subject.facts.name).toLowerCase().endsWith(host) && host;
    }),
  ];
}

/** Who dials which name in the cluster, and what answers. A name is broken if and only if a finding reports it. */
export function diallingsOf({ path, subjects, violations, secrets, placeOf }: Judged): Dialling[] {
  const violationsAbout = violationFinder(violations);
  const all = subjects.flatMap(({ subject, valuesSet }) => {
    const field = subject.kind === 'host' && subject.facts.use !== 'certificate' && fieldOf(subject);
    if (!field) return [];
    const found = violationsAbout(subject, field).sort((a, b) => rank(b.severity) - rank(a.severity));
    const [worst] = found;
    const { facts } = subject;
    const place = worst || isInCluster(facts, valuesSet) ? placeOf(field) : undefined;
    const position = place?.position ?? worst?.position;
    if (!position) return [];
    const setName = valuesSet && (worst?.subject === subject ? (worst.set?.name ?? valuesSet) : valuesSet);
    const workloads = place ? workloadsReading(place.resources, field) : [];
    const state: Dialling['state'] = worst ? 'broken' : facts.isAnswered ? 'answered' : 'unknown';
    return (workloads.length ? workloads : [field.manifest]).map((from) => ({
      chart: path,
      namespace: from.namespace,
      from: resourceName(from),
      via: from === field.manifest ? null : resourceName(field.manifest),
      name: secrets.hide(namingUnknowns(asText(facts.name))),
      file: position.file.name,
      line: positionAt(textOf(position.file), position.offset).line,
      state,
      answer: secrets.hide(
        answerOf(
          facts,
          found.some((violation) => violation.subject === subject),
        ),
      ),
      findings: uniqueBy(found, ({ rule }) => rule.id).map(({ rule, severity }) => ({ rule: rule.id, severity })),
      seenWith: setName && setName !== 'defaults' ? hideInFlags(setName.replace(/^explored: /, ''), secrets) : null,
    }));
  });
  return simplest(all).sort(
    (a, b) => compareText(a.namespace, b.namespace) || compareText(a.from, b.from) || compareText(a.name, b.name),
  );
}

/** A line shows in many renders, under many names. Of those that are broken and of the others, the simplest render stands for all. */
function simplest(all: Dialling[]): Dialling[] {
  const effort = ({ seenWith }: Dialling): number => seenWith?.length ?? 0;
  const kept = [...groupBy(all, ({ file, line, state }) => [file, line, state === 'broken'].join('\n')).values()].flatMap(
    (alike) => {
      const best = alike.reduce((a, b) => (effort(b) < effort(a) ? b : a));
      return alike.filter(({ seenWith }) => seenWith === best.seenWith);
    },
  );
  const placeOf = ({ namespace, from, name, file, line }: Dialling): string => [namespace, from, name, file, line].join('\n');
  const broken = uniqueBy(
    kept.filter(({ state }) => state === 'broken'),
    placeOf,
  );
  const brokenWith = new Map(broken.map((dialling) => [placeOf(dialling), dialling.seenWith]));
  const isRepeat = (dialling: Dialling): boolean =>
    brokenWith.has(placeOf(dialling)) &&
    (dialling.state !== 'answered' || brokenWith.get(placeOf(dialling)) === dialling.seenWith);
  return [
    ...broken,
    ...uniqueBy(
      kept.filter((dialling) => !isRepeat(dialling)),
      placeOf,
    ),
  ];
}
