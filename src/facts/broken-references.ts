import { asText, getIn } from '../base/json.js';
import { dialledPortOf, servicePortFor } from '../cluster/dialled-port.js';
import { hasSvc } from '../cluster/host-forms.js';
import type { Manifest } from '../cluster/manifest.js';
import { governingServiceOf, nearMissOf, operatorResourceFor } from '../cluster/near-miss.js';
import { symptomOf, type Symptom } from '../cluster/reference-faults.js';
import { answerTo, destinationOf, fieldOfReference, purposeOf, type Destination, type Reference } from '../cluster/references.js';
import { isHeadless } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import type { Installation } from './installation.js';
import { levelOf } from './reference-levels.js';
import type { HostFacts } from './types.js';

type Fault = NonNullable<NonNullable<HostFacts['broken']>['fault']>;

/** A part of a chart whose Service this installation lacks. */
export interface PartOff {
  /** The values that decide that, as key=value. */
  by: string;
  /** The template of its Service. */
  file?: string;
  /** Another Service has taken its place. */
  isMode?: boolean;
  leavesPods?: boolean;
  /** The part is meant to be optional, and nothing else in the settings of the pod that dials it changes with the switch. */
  isUnnoticed?: boolean;
}

/** What a chart's other installations show of a reference that fails in this one. */
export interface Comparison {
  /** The Service that it means, as this installation has it. */
  meant?: Manifest;
  partOff?: PartOff;
  /** The change that breaks it, where it worked before. */
  lostWith?: string;
  /** Other namings that break it, each with the name that is then dialled. */
  alsoWith?: string;
  /** The change that mends it. */
  answeredWith?: string;
  /** It fails with a supplied set, or behind a switch where no installation has its Service; and no release name helps. */
  failsAlways?: boolean;
  /** It fails only because the installer changed an override that the chart sets. */
  isOverrideChanged?: boolean;
  /** If its port is missed, the Service lacks that port because a switch is off, or in this mode. */
  portSwitch?: 'off' | 'mode';
  /** The installer has set the port that it dials, and could set the Service's too. */
  isPortGiven?: boolean;
  /** The change also parts the pod that dials from a Secret or a ConfigMap that it needs. */
  strandsPod?: boolean;
  otherRelease?: HostFacts['otherRelease'];
  /** The subchart whose value renames the Service. */
  subchart?: string;
}

export interface Diagnosis {
  broken: NonNullable<HostFacts['broken']>;
  meant?: Manifest;
}

const MAX_LABEL = 63;
const SURE_PURPOSES = ['backend', 'webhook', 'upstream', 'wait', 'test'];
/** Every cluster has these, whatever the input calls its own. */
const OF_THE_CLUSTER = /^(?:kubernetes\.default|(?:kube-dns|coredns)\.kube-system)$/;

export function nearestServiceTo(resources: Resources, reference: Reference): Manifest | undefined {
  const destination = destinationOf(resources, reference);
  if (!destination) return undefined;
  const { service, namespace, pod } = destination;
  return reference.kind === 'service-name'
    ? governingServiceOf(resources, reference.manifest, service)
    : nearMissOf(resources, service, namespace, { port: dialledPortOf(reference)?.port, isOfPod: pod !== undefined });
}

/** Says what is wrong with a reference, and at which level. Nothing, if it works or if the table gives it none. */
export function diagnose(installation: Installation, reference: Reference, comparison?: Comparison): Diagnosis | undefined {
  const { resources, provenance } = installation;
  const symptom = symptomOf(resources, reference);
  const destination = destinationOf(resources, reference);
  if (!symptom || !destination || OF_THE_CLUSTER.test(`${destination.service}.${destination.namespace}`)) return undefined;
  const cause = causeOf(installation, reference, symptom, destination, comparison);
  if (!cause) return undefined;

  const { fault, meant, partOff } = cause;
  const field = fieldOfReference(reference);
  const purpose = purposeOf(reference);
  const isInChart = comparison !== undefined;
  const origin = provenance.originOf(field);
  const isNamespaceChosen = fault === 'namespace' && choosesNamespace(installation, reference, destination, comparison);
  const isMovedWhole =
    fault === 'namespace' &&
    !isInChart &&
    destination.namespace === provenance.renderedFor &&
    !getIn(meant?.body, ['metadata', 'namespace']);
  const isHeadlessMeant = meant ? isHeadless(meant) : Boolean(partOff);
  const isTooLong = fault === 'name' && Math.max(destination.service.length, meant?.name.length ?? 0) > MAX_LABEL;
  const portSwitch = fault === 'port' ? comparison?.portSwitch : undefined;
  const level = levelOf({
    isPartOff: Boolean(partOff && !partOff.isMode) || portSwitch === 'off',
    isSureToBeUsed: SURE_PURPOSES.includes(purpose) && !reference.host?.isCertificateName,
    cannotKnow: Boolean(partOff?.isUnnoticed),
    isNeverLookedUp:
      purpose === 'link' ||
      reference.manifest.kind === 'Notes' ||
      Boolean(reference.host?.isCertificateName) ||
      (purpose === 'service-name' && !isHeadlessMeant),
    isNamespaceChosen,
    isRefused: Boolean(comparison?.strandsPod),
    leavesPods: Boolean(partOff?.leavesPods),
    isDeprecated: isInChart && Boolean(installation.isDeprecated),
    isInstallersToSet:
      isInChart &&
      (Boolean(comparison.isOverrideChanged) ||
        (fault === 'port' && Boolean(comparison.isPortGiven)) ||
        provenance.isGivenByInstaller(field, meant?.name === destination.service ? reference.text : destination.service) ||
        (partOff !== undefined && provenance.canSupplyHost(field, destination.service)) ||
        (portSwitch !== undefined && isPortFromValue(installation, reference))),
    failsAlways: Boolean(comparison?.failsAlways && (meant ?? partOff)) && !isNamespaceChosen,
    isOnlyImpliedPortWrong: fault === 'port' && Boolean(dialledPortOf(reference)?.isImplied),
    hasFixedNamespace:
      fault === 'namespace' &&
      !isNamespaceChosen &&
      !isMovedWhole &&
      !comparison?.lostWith &&
      !reference.host?.isCertificateName &&
      reference.manifest.kind !== 'Notes' &&
      destination.namesNamespace &&
      (isInChart || Boolean(meant && provenance.haveSameMaker(meant, reference.manifest))) &&
      (isOfRelease(installation, destination)
        ? /template|values/.test(origin ?? '')
        : hasSvc(reference.name) && /template/.test(origin ?? '')),
  });
  const broken = {
    level,
    fault: isTooLong ? ('too-long' as const) : fault,
    isMovedWhole: isMovedWhole || undefined,
    meant: meant?.name,
    meantIn: meant ? provenance.fileOf(meant) : partOff?.file,
    with: comparison?.lostWith ?? partOff?.by,
  };
  return level && { broken, meant };
}

function isPortFromValue({ provenance }: Installation, reference: Reference): boolean {
  const { field, port, isImplied } = dialledPortOf(reference) ?? {};
  return Boolean(
    field && !isImplied && provenance.originOf(field) === 'values' && provenance.isSuppliedByValue(field, String(port)),
  );
}

interface Cause {
  fault: Fault;
  meant?: Manifest;
  partOff?: PartOff;
}

/** Which Service it means, and why it misses it. Nothing, if it is not ours. */
function causeOf(
  installation: Installation,
  reference: Reference,
  symptom: Symptom,
  destination: Destination,
  comparison?: Comparison,
): Cause | undefined {
  const { resources, provenance } = installation;
  const { service: name, namespace } = destination;
  if (symptom !== 'unanswered') return { fault: symptom, meant: answerTo(resources, reference) };
  if (comparison?.meant) return { fault: comparison.meant.name === name ? 'namespace' : 'name', meant: comparison.meant };
  if (comparison?.partOff) return { fault: 'switched-off', partOff: comparison.partOff };
  if (operatorResourceFor(resources, name) && !resources.services(name).length) return undefined;

  const isKnown = installation.isKnownWhole?.(namespace, name) ?? resources.hasAnythingIn(namespace);
  const elsewhere = resources.services(name);
  const moved = elsewhere.find((service) => service.namespace === reference.manifest.namespace);
  const meant = moved ?? elsewhere.find((service) => provenance.haveSameMaker(service, reference.manifest)) ?? elsewhere[0];
  // Of a namespace that the input does not hold, only a Service that came with the reference says anything.
  const cameTogether = comparison ?? (moved && (namespace === 'default' || provenance.haveSameMaker(moved, reference.manifest)));
  if (meant && (isKnown || cameTogether))
    return !comparison && operatorResourceFor(resources, name) ? undefined : { fault: 'namespace', meant };

  const partOff = isKnown ? provenance.switchHiding(name) : undefined;
  if (partOff) return { fault: 'switched-off', partOff };
  if (comparison && isKnown && isDefaultForAnother(installation, reference)) return undefined;
  const mayBeNear = isKnown && !reference.host?.isCertificateName && reference.host?.form !== 'word';
  const near = mayBeNear ? nearestServiceTo(resources, reference) : undefined;
  if (near) return { fault: 'near-miss', meant: near };
  return isExpected(installation, reference, destination, isKnown, comparison) ? { fault: 'no-service' } : undefined;
}

/** A default value with a port that no Service offers is the address of another program, whatever its name is like. */
export function isDefaultForAnother({ resources, provenance }: Installation, reference: Reference): boolean {
  const dialled = dialledPortOf(reference);
  if (!dialled || dialled.isImplied || reference.kind !== 'host') return false;
  const services = resources.ofKindIn('Service', reference.manifest.namespace);
  if (services.some((service) => servicePortFor(resources, reference, service))) return false;
  const field = fieldOfReference(reference);
  return Boolean(provenance.originOf(field)?.startsWith('values')) && provenance.isSuppliedByValue(field, reference.text);
}

/** Whether a Service of that name ought to be among the resources, though none is like it. */
function isExpected(
  installation: Installation,
  reference: Reference,
  destination: Destination,
  isKnown: boolean,
  comparison?: Comparison,
): boolean {
  const { resources, provenance, formerServices = [], isWholeCluster } = installation;
  const { service, namespace, pod, namesNamespace } = destination;
  if (formerServices.some((former) => former.name === service && former.namespace === namespace)) return true;
  // A StatefulSet that has no Service at all is for statefulset-headless-service.
  const isGoverning = (): boolean =>
    resources.ofKindIn('StatefulSet', namespace).some(({ body }) => asText(getIn(body, ['spec', 'serviceName'])) === service);
  if (reference.kind === 'service-name' || reference.host?.isCertificateName || (pod !== undefined && isGoverning()))
    return false;
  // A bare word under a key such as `server` may be anything.
  const isSurelyHost =
    namesNamespace || !['key', 'word', 'command'].includes(reference.host?.form ?? '') || Boolean(dialledPortOf(reference));
  if (isWholeCluster) return isSurelyHost && (comparison ? isKnown || !resources.hasAnythingIn(namespace) : isKnown);
  // A pod's bare name is how members tell each other apart, and each finds its own in its hosts file.
  const isMember = resources.namedIn('StatefulSet', service.replace(/-\d+$/, ''), namespace).length > 0 && /-\d+$/.test(service);
  return (
    Boolean(comparison) &&
    isKnown &&
    !isMember &&
    reference.manifest.kind !== 'Notes' &&
    provenance.isBuiltOnRelease(fieldOfReference(reference), service, resources)
  );
}

const isOfRelease = ({ releaseName }: Installation, { service }: Destination): boolean =>
  releaseName !== undefined && service.includes(releaseName);

/** Whether the namespace is built on the Service's, or is all that a value holds: then it may mean another release. */
function choosesNamespace(
  { resources, provenance }: Installation,
  reference: Reference,
  destination: Destination,
  comparison?: Comparison,
): boolean {
  const { service, namespace, namesNamespace } = destination;
  if (!namesNamespace || comparison?.lostWith) return false;
  if (resources.services(service).some((each) => `-${namespace}-`.includes(`-${each.namespace}-`))) return true;
  const field = reference.namespacePath
    ? { manifest: reference.manifest, path: reference.namespacePath }
    : fieldOfReference(reference);
  const isWholeDefault = provenance.originOf(field) !== 'template' && !reference.namespacePath;
  return (
    Boolean(comparison) &&
    !resources.hasAnythingIn(namespace) &&
    !isWholeDefault &&
    provenance.isSuppliedByValue(field, namespace)
  );
}
