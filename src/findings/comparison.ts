import { groupBy } from '../base/collections.js';
import { rank } from '../base/severity.js';
import type { Finding } from './finding.js';
import { causeKey } from './fingerprints.js';

const ABSENT_SERVICE = 'absent-service';

/** A Service that the merge base had. */
export interface FormerService {
  name: string;
  namespace: string;
  /** The cluster that it was in, among releases. */
  destination?: string;
  /** Where its name was written. */
  file: string;
  line?: number;
}

/** How the findings of a run stand to those of the merge base. */
export interface Comparison {
  ref: string;
  /** The findings that the base has too, and no milder. */
  old: Set<Finding>;
  /** The base's findings that are gone. */
  mended: Finding[];
  /** For each input whose base could not be checked, why. */
  notices: string[];
}

const causeOf = ({ cause, rule, message }: Finding): string => cause ?? `${rule} ${message}`;
const fields = ({ resources }: Finding): string => JSON.stringify(resources);
const text = ({ excerpt }: Finding): string => excerpt?.text ?? '';

/** Findings of one cause are paired by count. These only choose which are left over, the surest likeness first. */
const LIKENESSES: ((finding: Finding) => string)[] = [
  (finding) => `${finding.file} ${fields(finding)} ${text(finding)}`,
  (finding) => `${fields(finding)} ${text(finding)}`,
  ({ fingerprint }) => fingerprint,
  text,
  fields,
  ({ file }) => file,
  () => '',
];

const needsNoChange = ({ valuesSets }: Finding): boolean => valuesSets.some((name) => !name.startsWith('explored'));

/** What breaks a reference now, and did not. A value that only has another key adds nothing. */
function addedWays(now: Finding, then: Finding): string[] {
  if (now.severity !== then.severity || needsNoChange(now) || needsNoChange(then)) return [];
  const [ours = [], theirs = []] = [now.waysToBreak, then.waysToBreak];
  return theirs.length && ours.length > theirs.length ? ours.filter((way) => !theirs.includes(way)) : [];
}

/** A name that failed only behind a switch may now fail as the chart is installed. */
const isWorse = (now: Finding, then: Finding): boolean =>
  rank(now.severity) > rank(then.severity) || (now.rule === ABSENT_SERVICE && needsNoChange(now) && !needsNoChange(then));

/** For the findings that a Service's loss would cause, that Service. */
export function lostServiceOf(services: FormerService[]): (finding: Finding) => FormerService | undefined {
  const byCause = groupBy(services, ({ name }) => causeKey(ABSENT_SERVICE, name));
  return ({ cause = '' }) => byCause.get(cause)?.[0];
}

interface Pairing {
  old: Finding[];
  gone: Finding[];
  /** The references that were broken before, with the ways to break them that the change adds. */
  widened: Map<Finding, string[]>;
}

/** Pairs the findings of one chart, release or group of manifests with those that it had. */
export function compareWithBase(now: Finding[], then: Finding[], services: FormerService[]): Pairing {
  const worstFirst = (findings: Finding[]): Set<Finding> =>
    new Set(findings.toSorted((a, b) => rank(b.severity) - rank(a.severity)));
  const [fresh, gone] = [worstFirst(now), worstFirst(then)];
  const old: Finding[] = [];
  const widened: Pairing['widened'] = new Map();
  const pairBy = (keyOf: (finding: Finding) => string, among: Finding[]): void => {
    const candidates = groupBy([...gone].reverse(), keyOf);
    for (const finding of among) {
      const former = candidates.get(keyOf(finding))?.pop();
      if (!former) continue;
      fresh.delete(finding);
      gone.delete(former);
      const added = addedWays(finding, former);
      if (added.length) widened.set(finding, added);
      else if (!isWorse(finding, former)) old.push(finding);
    }
  };
  for (const likeness of LIKENESSES) pairBy((finding) => `${causeOf(finding)} ${likeness(finding)}`, [...fresh]);
  // A line that nobody touched has the same fault, though a helper now gives it another host.
  const lostService = lostServiceOf(services);
  pairBy(
    ({ fingerprint }) => fingerprint,
    [...fresh].filter((finding) => !lostService(finding)),
  );
  return { old, gone: [...gone], widened };
}
