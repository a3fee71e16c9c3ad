import { asList, asMap, asMaps, asText, getIn, type Path } from '../base/json.js';
import type { Manifest } from './manifest.js';
import type { Pod } from './pod-specs.js';

export interface ServicePort {
  path: Path;
  name?: string;
  port: number;
  protocol: string;
  /** A number, or the name of a container's port. */
  targetPort: number | string;
}

export interface ContainerPort {
  name?: string;
  port: number;
  protocol: string;
}

export function servicePortsOf({ body }: Manifest): ServicePort[] {
  return asList(getIn(body, ['spec', 'ports'])).map((entry, index) => {
    const { name, port, protocol, targetPort } = asMap(entry);
    const target = asText(targetPort);
    return {
      path: ['spec', 'ports', index],
      name: asText(name) || undefined,
      port: Number(port),
      protocol: asText(protocol) || 'TCP',
      targetPort: /^\d*$/.test(target) ? Number(target) || Number(port) : target,
    };
  });
}

/** The containers that run as long as the pod does: a sidecar is one, and a plain init container is not. */
export const lastingContainersOf = ({ containers }: Pod): Pod['containers'] =>
  containers.filter(({ path, container }) => path.at(-2) === 'containers' || container.restartPolicy === 'Always');

export function containerPortsOf(pod: Pod): ContainerPort[] {
  return lastingContainersOf(pod).flatMap(({ container }) =>
    asMaps(container.ports).map(({ name, containerPort, protocol }) => ({
      name: asText(name) || undefined,
      port: Number(containerPort),
      protocol: asText(protocol) || 'TCP',
    })),
  );
}

/** The port of the pod's own that a Service's port leads to, if the pod declares it. */
export const declaredPortFor = ({ targetPort, protocol }: ServicePort, pod: Pod): ContainerPort | undefined =>
  containerPortsOf(pod).find((each) => each.protocol === protocol && (each.name === targetPort || each.port === targetPort));

/** Where a Service's port leads on a pod. A number needs no declaration, and a name does. */
export const podPortFor = (port: ServicePort, pod: Pod): number | undefined =>
  typeof port.targetPort === 'number' ? port.targetPort : declaredPortFor(port, pod)?.port;
