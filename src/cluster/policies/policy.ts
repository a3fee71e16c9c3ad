import type { JsonMap, Path } from '../../base/json.js';
import type { Manifest } from '../manifest.js';
import type { Pod } from '../pod-specs.js';
import type { Resources } from '../resources.js';

export const NAMESPACE_LABEL = 'kubernetes.io/metadata.name';

export type Direction = 'egress' | 'ingress';

/** The other end of a connection. Without a pod, it lies outside the pod network. */
export interface Endpoint {
  pod?: Pod;
  /** Undefined where the Namespace is not in the input, so that only its name is known. */
  namespaceLabels?: JsonMap;
  address?: string;
}

/** Undefined where it depends on what the input does not hold. */
export type Maybe = boolean | undefined;

export type Peer =
  | { kind: 'anyone' }
  | { kind: 'outside' }
  | { kind: 'addresses'; cidr: string; except: string[] }
  | { kind: 'pods'; isInOwnNamespace: boolean; takes: (pod: Pod, namespaceLabels?: JsonMap) => Maybe };

/** What is left out is not limited. */
export interface PortRange {
  protocol?: string;
  first?: number;
  last?: number;
  name?: string;
}

export interface PolicyRule {
  allows: boolean;
  /** The first rule that fits decides. */
  order: number;
  peers: Peer[];
  ports: PortRange[];
}

/** A network policy, in whatever language it was written. */
export interface NetworkPolicy {
  manifest: Manifest;
  specPath: Path;
  podsIn: (resources: Resources) => Pod[];
  /** The directions in which what no rule allows is denied. */
  isolates: Direction[];
  rules: Record<Direction, PolicyRule[]>;
}

export const DIRECTIONS: Direction[] = ['egress', 'ingress'];

export const ANYONE: Peer = { kind: 'anyone' };

/** Where Calico ranks the standard policies among its own. */
export const STANDARD_ORDER = 1000;

export function portRange(protocol: string | undefined, port: string, endPort = ''): PortRange {
  if (!/^\d*$/.test(port)) return { protocol, name: port };
  return Number(port) ? { protocol, first: Number(port), last: Number(endPort) || Number(port) } : { protocol };
}

export const both = (a: Maybe, b: Maybe): Maybe => (a === false || b === false ? false : a && b);

export const either = (answers: Maybe[]): Maybe => answers.includes(true) || (answers.includes(undefined) ? undefined : false);
