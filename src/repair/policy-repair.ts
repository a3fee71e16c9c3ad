import { getIn, isMap } from '../base/json.js';
import { textOf, type Position } from '../base/text-file.js';
import { lineAround, lineStart } from '../base/text.js';
import type { Program } from '../chart/program.js';
import type { LocatedViolation } from '../findings/located.js';
import { keysIn } from '../template/expression.js';
import { Predictor } from '../template/predict.js';
import type { ValuesSet } from '../values/values-set.js';
import { insertion, lineEndOf } from './edits.js';
import type { Plan, Refusal } from './plan.js';
import { codeOf, printsBetween } from './prints.js';

export const ADDED_POLICY = 'ClusterFirstWithHostNet';

const HOST_NETWORK = /^([ \t]*)hostNetwork:[ \t]*(?:true|True|yes|\{\{\s*([^{}]+?)\s*\}\})[ \t]*(?:#.*)?$/;

/** Adds the policy below `hostNetwork`, under the same condition. */
export function repairPolicy(
  program: Program,
  { subject: { facts }, position }: LocatedViolation,
  set: ValuesSet,
): Plan | Refusal {
  if (facts.role !== 'workload') return 'a new cluster needs this pod before its DNS is up';
  const { file, offset } = position;
  const text = textOf(file);
  const [start, line] = [lineStart(text, offset), lineAround(text, offset)];
  const [, indent, printed] = HOST_NETWORK.exec(line) ?? [];
  const isOffered = facts.policyValue || (indent !== undefined && printsMapAt(program, position, indent.length));
  if (getIn(facts, ['spec', 'dnsPolicy']) !== undefined || isOffered)
    return 'the chart already sets or offers a policy, and changing that is your call';
  if (indent === undefined) return 'hostNetwork does not stand on a line of its own';

  const prints = printsBetween(program, file, start, start + line.length);
  const isSwitch = [set, set.base ?? set].every(({ world }) =>
    prints.every(({ of }) => {
      const value = new Predictor(world).value(of);
      return typeof value === 'boolean' || !value;
    }),
  );
  // To `if`, the string "false" is true.
  const condition = isSwitch && prints.length ? printed : `eq (${printed} | toString) "true"`;
  const policy = `dnsPolicy: ${ADDED_POLICY}`;
  const added = printed ? [`{{- if ${condition} }}`, policy, '{{- end }}'] : [policy];
  const edit = insertion(file, start + line.length, added.map((written) => lineEndOf(text) + indent + written).join(''));
  return { edits: [edit], reads: [], switches: keysIn(...prints).map(({ path }) => path) };
}

/** Whether the document prints a map of the values among the keys at this indentation. Whatever its name, it can hold a policy. */
function printsMapAt(program: Program, { file, offset }: Position, indent: number): boolean {
  const text = textOf(file);
  const next = text.indexOf('\n---', offset);
  const isAtIndent = new RegExp(String.raw`\btoYaml\b.*\bn?indent ${indent}\b`);
  return printsBetween(program, file, text.lastIndexOf('\n---', offset), next < 0 ? text.length : next).some(
    (print) => isAtIndent.test(codeOf(print)) && keysIn(print).some(({ path }) => isMap(getIn(program.defaults, path))),
  );
}
