import type { Severity } from '../base/severity.js';

/** All that the level of a broken reference depends on, once it is known to be ours. */
export interface Circumstances {
  /** Its Service is gone because that part of the chart is switched off or replaced. */
  isPartOff: boolean;
  /** A backend, a webhook, an upstream, a wait loop or a test. */
  isSureToBeUsed: boolean;
  /** The part is meant to be optional, and nothing else in the pod's settings changes with the switch. */
  cannotKnow: boolean;
  isNeverLookedUp: boolean;
  /** Its namespace is derived on purpose, or comes from a value that sets no resource's namespace. */
  isNamespaceChosen: boolean;
  /** A switch removes the Service and leaves its pods, for those who bring their own. */
  leavesPods: boolean;
  /** The value that breaks it also keeps the pod from starting, so the chart cannot be installed that way. */
  isRefused: boolean;
  isDeprecated: boolean;
  /** The installer changed an override that the chart sets, or gave the host; or the part is off, and a value can supply the host. */
  isInstallersToSet: boolean;
  /** In a chart, under every release name: with a supplied set, or behind a switch where no installation has its Service. */
  failsAlways: boolean;
  isOnlyImpliedPortWrong: boolean;
  /** A template looks for its chart's own Service in a fixed namespace. */
  hasFixedNamespace: boolean;
}

type Row = [fits: (reference: Circumstances) => boolean, level: Severity | 'none'];

/** The table of docs/names.md. The last row that fits wins. */
const TABLE: Row[] = [
  [() => true, 'warning'],
  [(it) => it.isPartOff && !it.isSureToBeUsed && !it.cannotKnow, 'note'],
  [(it) => it.isNeverLookedUp, 'note'],
  [(it) => it.isNamespaceChosen, 'note'],
  [(it) => it.isRefused || it.leavesPods || it.isDeprecated, 'note'],
  [(it) => it.isInstallersToSet, 'none'],
  [(it) => it.isSureToBeUsed && it.failsAlways, 'error'],
  [(it) => it.isSureToBeUsed && it.failsAlways && it.isOnlyImpliedPortWrong, 'warning'],
  [(it) => it.hasFixedNamespace, 'error'],
];

export function levelOf(circumstances: Circumstances): Severity | undefined {
  const level = TABLE.findLast(([fits]) => fits(circumstances))?.[1];
  return level === 'none' ? undefined : level;
}
