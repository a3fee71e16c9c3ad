import type { ChartAnalysis } from '../../domain/analysis.js';
import { explores, type Rule } from '../../rules/rule.js';
import { referenceTargets } from '../reference-targets.js';
import type { RenderLog } from '../render-log.js';
import type { Target } from '../target.js';
import { certificateTargets } from './certificates.js';
import type { TargetFinder } from './context.js';
import { domainValueTargets } from './domain-values.js';
import { egressTargets } from './egress.js';
import { hostNetworkSearches } from './host-network.js';
import { literalTargets } from './literals.js';
import { Masks } from './masks.js';
import { podSearches } from './pods.js';
import { printfSearches } from './printf.js';
import { ruleSearches } from './rule-texts.js';
import { textTargets } from './text.js';

const when =
  (name: Parameters<typeof explores>[1], find: TargetFinder): TargetFinder =>
  (context) =>
    explores(context.rules, name) ? find(context) : [];

/** Every kind of target. A name is one that a rule gives in `x-lint.explore.targets`. */
const FINDERS: TargetFinder[] = [
  when('literals', literalTargets),
  textTargets([hostNetworkSearches, ruleSearches, printfSearches, podSearches]),
  when('egress', egressTargets),
  when('certificates', certificateTargets),
  when('domain-values', domainValueTargets),
  when('installations', ({ analysis, log }) => referenceTargets(analysis.program, log.renders)),
];

/** What the rules that are on need to see rendered. */
export function findTargets(analysis: ChartAnalysis, log: RenderLog, rules: Rule[]): Target[] {
  const entries = [...analysis.program.entries.values()].filter(({ isNotes, instance }) => !isNotes && !instance.isVendored);
  const context = { analysis, log, rules, entries, masks: new Masks(entries) };
  return FINDERS.flatMap((find) => find(context));
}
