import type { FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import type { Resources } from '../cluster/resources.js';
import type { HostFacts } from './types.js';

/** What is known of how manifests were made. It is asked only when a rule needs the answer, which may be costly. */
export interface Provenance {
  /** For a chart: the namespace that Helm was given. */
  renderedFor?: string;
  /** The file that writes it. */
  fileOf(manifest: Manifest): string;
  originOf(field: FieldRef): HostFacts['origin'];
  /** Whether a value of its own starts the text or can replace it. */
  isConfigurable(field: FieldRef): boolean;
  /** How many conditions stand before the field is written. */
  conditionsOn(field: FieldRef): number;
  haveSameMaker(a: Manifest, b: Manifest): boolean;
  /** Whether it comes from a packaged or downloaded dependency. */
  isVendored(manifest: Manifest): boolean;
  policyValueOf(pod: Pod): string | undefined;
  /** Whether values.yaml or a template names the value, as opposed to a map that is printed whole taking it. */
  isOffered(key: string): boolean;
  isHostNetworkExplored(pod: Pod): boolean;
  /** Whether a value holds that part of the text whole, so that installers can change it alone. */
  isSuppliedByValue(field: FieldRef, part: string): boolean;
  /** The innermost helper of the resource's own chart that writes all of the text. */
  helperOf(field: FieldRef): string | undefined;
  /** Whether the installer set a value that holds that part of the text whole. */
  isGivenByInstaller(field: FieldRef, part: string): boolean;
  /** Whether a value holds the Service's name in it, or would take its place. */
  canSupplyHost(field: FieldRef, service: string): boolean;
  /** Whether the Service's name in it is built from the release's name or a naming helper. */
  isBuiltOnRelease(field: FieldRef, service: string, resources: Resources): boolean;
  /** The values that keep a Service of that name from being rendered, as key=value, and its template. */
  switchHiding(service: string): { by: string; file: string } | undefined;
}

/** For manifests that are all that we have. */
export const AS_WRITTEN: Provenance = {
  fileOf: ({ source }) => source,
  originOf: () => 'manifest',
  isConfigurable: () => false,
  conditionsOn: () => 0,
  haveSameMaker: (a, b) => a.release === b.release,
  isVendored: () => false,
  policyValueOf: () => undefined,
  isOffered: () => false,
  isHostNetworkExplored: () => false,
  isSuppliedByValue: () => false,
  helperOf: () => undefined,
  isGivenByInstaller: () => false,
  canSupplyHost: () => false,
  isBuiltOnRelease: () => false,
  switchHiding: () => undefined,
};

/** All that facts are taken from. */
export interface Installation {
  resources: Resources;
  provenance: Provenance;
  /** Whether all that is installed in the namespace is among the resources. By default, if anything in it is. */
  isKnownWhole?: (namespace: string, service?: string) => boolean;
  isAcrossReleases?: boolean;
  /** A release of a chart that its repository cannot change. */
  isOthersChart?: boolean;
  /** Other installations of its chart are compared with it. */
  isExplored?: boolean;
  /** The resources are all that their cluster has. */
  isWholeCluster?: boolean;
  /** The Services that an earlier version of the input had. */
  formerServices?: { name: string; namespace: string }[];
  isDeprecated?: boolean;
  releaseName?: string;
  /** These two are known only where the user names them. */
  clusterDomain?: string;
  kubeVersion?: string;
}
