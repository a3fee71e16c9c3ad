import type { Check } from '../check/check.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { LocatedViolation } from '../findings/located.js';
import type { BackedFinding } from '../findings/to-findings.js';
import { whyNotEditable, type Permission } from './editable.js';
import { certificateNameRepair } from './kinds/certificate-name.js';
import { conditionRepair } from './kinds/condition.js';
import { domainRepair } from './kinds/domain.js';
import { hostNetworkRepair } from './kinds/host-network.js';
import { referenceRepair, serviceNameRepair } from './kinds/reference.js';
import { unreadyPeersRepair } from './kinds/unready-peers.js';
import { editsOf, type Plan, type Planning, type Refusal, type RepairKind } from './plan.js';

const KINDS: RepairKind[] = [
  domainRepair,
  hostNetworkRepair,
  referenceRepair,
  serviceNameRepair,
  conditionRepair,
  certificateNameRepair,
  unreadyPeersRepair,
];

const kindOf = ({ violations: [best] }: BackedFinding): RepairKind | undefined => KINDS.find(({ handles }) => handles(best));

/** The plans to try for one violation of a finding, the best first. */
export interface Repair {
  backed: BackedFinding;
  violation: LocatedViolation;
  plans: Plan[];
  isUnsafe: boolean;
}

/** A finding's repairs, the reason that it has none, or nothing for one that `--fix` does not mend. */
export function repairsOf(backed: BackedFinding, planning: Planning, permission: Permission): Repair[] | Refusal {
  const { program, settings } = planning.analysis;
  const { violations } = backed;
  const kind = kindOf(backed);
  if (!kind) return [];
  const { isUnsafe = false, pick = () => violations.slice(0, 1) } = kind;
  const whyNot = (plan: Plan): Refusal | undefined =>
    editsOf([plan])
      .map(({ file }) => whyNotEditable(program, file, permission))
      .find(Boolean);
  const planned = pick(violations).map((violation): Repair | Refusal | undefined => {
    const all = kind.plan(violation, planning);
    if (typeof all === 'string')
      return whyNotEditable(program, violation.position.file, { ...permission, purpose: 'patch' }) ?? all;
    const plans = all.filter((plan) => !whyNot(plan));
    if (!plans.length) return all[0] && whyNot(all[0]);
    return isUnsafe && !settings.unsafeFixes
      ? 'its repair changes what the chart does; --unsafe-fixes allows that'
      : { backed, violation, plans, isUnsafe };
  });
  const repairs = planned.filter((each) => typeof each === 'object');
  return repairs.length ? repairs : (planned.find((each) => typeof each === 'string') ?? []);
}

/** The report, with `fixable` set on each finding that has an edit to try. */
export function withFixable({ report, findings, analysis, renders, secrets }: Check): ChartReport {
  if (!analysis || analysis.settings.isInstallation) return report;
  const planning = { analysis, renders, released: analysis.program, isDependency: false };
  for (const each of findings) {
    const repairs = each.finding.notFixed ?? repairsOf(each, planning, { purpose: 'write', libraries: [] });
    each.finding.fixable = typeof repairs !== 'string' && repairs.length > 0;
    const advice = kindOf(each)?.advice?.(each.violations[0]);
    if (advice) each.finding.advice = secrets.hide(advice);
  }
  const addsValue = findings.some(({ finding, violations: [{ rule }] }) => finding.fixable && rule.repair === 'use-domain-value');
  for (const { finding, violations } of findings) {
    const [{ rule, position }] = violations;
    if (rule.repair === 'declare-domain-value' && !position.length) finding.fixable = addsValue;
  }
  return report;
}
