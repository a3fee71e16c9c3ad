import { getIn } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { lineAround, lineStart } from '../base/text.js';
import type { LocatedViolation } from '../findings/located.js';
import { insertion, lineEndOf, type Edit, type Refusal } from './edits.js';

export const ADDED_POLICY = 'ClusterFirstWithHostNet';

/** Adds the policy below `hostNetwork`, under the same condition. */
export function repairPolicy({ subject: { facts }, position: { file, offset } }: LocatedViolation): Edit[] | Refusal {
  if (facts.role !== 'workload') return 'a new cluster needs this pod before its DNS is up';
  if (getIn(facts, ['spec', 'dnsPolicy']) !== undefined || facts.policyValue)
    return 'the chart already sets or offers a policy, and changing that is your call';
  const text = textOf(file);
  const line = lineAround(text, offset);
  const [, indent, condition] =
    /^([ \t]*)hostNetwork:[ \t]*(?:true|True|yes|\{\{\s*([^{}]+?)\s*\}\})[ \t]*(?:#.*)?$/.exec(line) ?? [];
  if (indent === undefined) return 'hostNetwork does not stand on a line of its own';
  const policy = `dnsPolicy: ${ADDED_POLICY}`;
  const added = condition ? [`{{- if ${condition} }}`, policy, '{{- end }}'] : [policy];
  return [
    insertion(file, lineStart(text, offset) + line.length, added.map((written) => lineEndOf(text) + indent + written).join('')),
  ];
}
