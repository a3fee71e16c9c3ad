import { formatPath, getIn, isMap } from '../../base/json.js';
import { textOf, type Position } from '../../base/text-file.js';
import { lineAround, lineStart } from '../../base/text.js';
import type { Program } from '../../chart/program.js';
import { roleOf } from '../../facts/pod-role.js';
import type { LocatedViolation } from '../../findings/located.js';
import { constantText, keysIn } from '../../template/expression.js';
import { Predictor, type Guard } from '../../template/predict.js';
import { RouteFinder } from '../../template/routes.js';
import type { ValuesSet } from '../../values/values-set.js';
import type { Comparison, Difference, Output } from '../differences.js';
import { insertion, lineEndOf } from '../edits.js';
import { UNREACHED, type Plan, type Refusal, type RepairKind } from '../plan.js';
import { withChanges } from '../proof-sets.js';
import { codeOf, printsBetween } from '../prints.js';

const ADDED_POLICY = 'ClusterFirstWithHostNet';

const HOST_NETWORK = /^([ \t]*)hostNetwork:[ \t]*(?:true|True|yes|\{\{\s*([^{}]+?)\s*\}\})[ \t]*(?:#.*)?$/;

/** Adds the policy below `hostNetwork`, under the same condition. */
export const hostNetworkRepair: RepairKind = {
  handles: ({ rule }) => rule.repair === 'add-host-network-policy',
  plan: (violation, { analysis }) => (violation.set ? planPolicy(analysis.program, violation, violation.set) : UNREACHED),
};

function planPolicy(program: Program, violation: LocatedViolation, set: ValuesSet): Plan[] | Refusal {
  const { subject, position } = violation;
  const { facts } = subject;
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
  const sets = (): ValuesSet[] =>
    keysIn(...prints).flatMap(({ path }) => {
      const value = getIn(set.world.values, path);
      return typeof value === 'boolean' ? withChanges(set, [{ kind: 'value', path, value: !value }]) : [];
    });
  return [{ edits: [edit], keepsText: true, sets, moreWays: () => waysToOwnPolicy(program, violation), accountsFor, objection }];
}

function waysToOwnPolicy({ entries }: Program, { field, guards: shown }: LocatedViolation): Guard[][] {
  const entry = field && entries.get(field.manifest.source);
  const policies = new RouteFinder((expr) => Boolean(constantText(expr)?.includes('dnsPolicy')), 'emitted');
  return (entry ? policies.from(entry.output) : []).map(({ guards }) => [...shown(), ...guards]);
}

function accountsFor({ manifest, path, before }: Difference, { after: { resources } }: Comparison): boolean {
  const pod = resources.pods.find(
    (each) => each.manifest === manifest && formatPath([...each.path, 'dnsPolicy']) === formatPath(path),
  );
  if (!pod || before !== undefined) return false;
  return pod.spec.hostNetwork === true && pod.spec.dnsPolicy === ADDED_POLICY && roleOf(resources, pod) === 'workload';
}

const policiesIn = ({ text }: Output): number => text.match(/^[ \t]*dnsPolicy:/gm)?.length ?? 0;

/** A policy that the chart's own overrides leaves no trace in the parsed pod, but a strict API server refuses the repeated key. */
function objection({ before, after, differences }: Comparison): Refusal | undefined {
  const added = differences.filter((each) => each.path.at(-1) === 'dnsPolicy' && each.before === undefined);
  return policiesIn(after) - policiesIn(before) > added.length ? 'a pod would have two policies' : undefined;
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
