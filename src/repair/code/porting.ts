import { startsWith } from '../../base/json.js';
import { escapeRegExp, lineAround } from '../../base/text.js';
import { select } from '../../template/expand.js';
import { argsOf, constantText, type Expr, type Scope, type Site } from '../../template/expression.js';
import type { Command, Operand } from '../../template/tree.js';
import { EACH } from '../../template/value-key.js';
import { asOperand } from './phrase.js';
import { isBranch, levelsAt, operandsIn, spanOf, type Level } from './syntax.js';

// Code is moved by what it reads: each operand is traced to a chart's root or a value, and spelled anew with the names of the other place.

/** A place in a template, with what the dot and `$` are there. */
export type CodePlace = Pick<Site, 'source' | 'start' | 'dot' | 'dollar'>;

type Handle = [name: string, value: Expr];

const IDENTIFIER = /^[A-Za-z_]\w*$/;

function withSteps(from: string, steps: readonly (string | number)[]): string {
  return steps.reduce<string>(
    (inner, step) =>
      IDENTIFIER.test(String(step)) ? `${inner === '.' ? '' : inner}.${step}` : `(index ${inner} ${JSON.stringify(step)})`,
    from,
  );
}

/** What can be named at a place. The way in which its line writes the root comes first. */
function handlesAt({ source, start, dot, dollar }: CodePlace): Handle[] {
  const own = (
    [
      ['.', dot],
      ['$', dollar],
    ] as const
  ).flatMap(([name, value]): Handle[] => (value ? [[name, value]] : []));
  const line = lineAround(source.text, start);
  const ordered = /\$\.[A-Z]|" \$[ )]/.test(line) && !/[ (]\.[A-Z ]/.test(line) ? own.toReversed() : own;
  const inside = ordered.flatMap(([name, value]) => {
    const keys = (argsOf(value, 'dict') ?? []).flatMap((key, index) => (index % 2 ? [] : (constantText(key) ?? [])));
    return [
      ...keys.map((key): Handle => [withSteps(name, [key]), select(value, [key])]),
      ...(argsOf(value, 'list') ?? []).map((item, index): Handle => [withSteps(name, [index]), item]),
    ];
  });
  return [...ordered, ...inside];
}

/** The chart whose root this is, or is a copy of. */
function rootOf(expr: Expr): Scope | undefined {
  const [release, values] = [select(expr, ['Release']), select(expr, ['Values'])];
  return release.kind === 'builtin' && values.kind === 'value' && values.key === release.scope.values ? release.scope : undefined;
}

function spell(expr: Expr, handles: Handle[]): string | undefined {
  const root = rootOf(expr);
  for (const [name, value] of handles) {
    const scope = rootOf(value);
    if (root && root === scope) return name;
    if (expr.kind === 'builtin' && scope && /^(?:Release|Capabilities)\b/.test(expr.path))
      return withSteps(name, expr.path.split('.'));
    if (expr.kind !== 'value' || expr.key.path.includes(EACH)) continue;
    const { path } = expr.key;
    if (scope && path[0] === 'global') return withSteps(name, ['Values', ...path]);
    if (scope && startsWith(path, scope.values.path)) return withSteps(name, ['Values', ...path.slice(scope.values.path.length)]);
  }
  return undefined;
}

/** The root of a dependency, given where its values lie. */
export function subchartRootAt(place: CodePlace, prefix: readonly (string | number)[]): string | undefined {
  for (const [name, value] of handlesAt(place)) {
    const own = rootOf(value)?.values.path;
    if (own && own.length < prefix.length && startsWith(prefix, own))
      return withSteps(
        name,
        prefix.slice(own.length).flatMap((step) => ['Subcharts', step]),
      );
  }
  return undefined;
}

/** How to write `from.fields` at a place. */
export function spellAt(place: CodePlace, from: Expr, fields: string[] = []): string | undefined {
  const handles = handlesAt(place);
  for (let depth = 0; depth <= fields.length; depth++) {
    const head = spell(select(from, fields.slice(0, depth)), handles);
    if (head) return withSteps(head, fields.slice(depth));
  }
  const whole = select(from, fields);
  if (whole.kind === 'constant') return typeof (whole.value ?? {}) === 'object' ? undefined : JSON.stringify(whole.value);
  const scope = rootOf(from);
  const root = scope && subchartRootAt(place, scope.values.path);
  return root && withSteps(root, fields);
}

/** `.Release.Namespace` at a place. */
export function releaseNamespaceAt(place: CodePlace): string | undefined {
  const [name] = handlesAt(place).find(([, value]) => rootOf(value)) ?? [];
  return name && withSteps(name, ['Release', 'Namespace']);
}

/** The same place, moved out to one of the levels around it. */
export function placeAbove(place: CodePlace, levels: Level[], depth: number): CodePlace {
  const rebinds = ({ node }: Level, index: number): boolean =>
    isBranch(node) && node.type !== 'if' && levels[index + 1]?.nodes === node.body;
  const rebinding = levels.map(rebinds);
  const dot = !rebinding.slice(depth).includes(true)
    ? place.dot
    : rebinding.slice(0, depth).includes(true)
      ? undefined
      : place.dollar;
  return { ...place, dot, start: levels[depth]?.node.start ?? place.start };
}

/** The variables in force that keep the value that they were declared with, the innermost first. */
function variablesAt(place: CodePlace): { name: string; commands: Command[]; from: CodePlace }[] {
  const levels = levelsAt(place.source, place.start);
  const declared = levels.flatMap(({ nodes, index }, depth) =>
    nodes.slice(0, index).flatMap((node) => {
      const [name] = node.type === 'action' && node.pipeline.declares ? node.pipeline.variables : [];
      if (!name || node.type !== 'action' || new RegExp(`${escapeRegExp(name)}\\s*=`).test(place.source.text)) return [];
      return [{ name, commands: node.pipeline.commands, from: { ...placeAbove(place, levels, depth), start: node.start } }];
    }),
  );
  return declared.reverse();
}

function portOperand(operand: Operand & { fields: string[] }, from: CodePlace, to: CodePlace): string | undefined {
  if (operand.type !== 'variable' || operand.name === '$') {
    const base = operand.type === 'variable' ? from.dollar : from.dot;
    return base && spellAt(to, base, operand.fields);
  }
  const variable = variablesAt(from).find(({ name }) => name === operand.name);
  const code = variable && portCode(variable.commands, variable.from, to);
  return code && withSteps(asOperand(code), operand.fields);
}

/** The commands as they must be written at another place, if all that they read can be reached there. */
export function portCode(commands: Command[], from: CodePlace, to: CodePlace): string | undefined {
  const { text } = from.source;
  const { start, end } = spanOf(commands);
  let [code, at] = ['', start];
  for (const { operand } of operandsIn({ commands })) {
    if (operand.type !== 'field' && operand.type !== 'variable') continue;
    const ported = portOperand(operand, from, to);
    if (ported === undefined) return undefined;
    const isWhole = operand.start === start && operand.end === end;
    code += text.slice(at, operand.start) + (isWhole ? withoutParentheses(ported) : ported);
    at = operand.end;
  }
  return (code + text.slice(at, end)).replace(/\s*\n\s*/g, ' ');
}

export const withoutParentheses = (code: string): string =>
  /^\(.*\)$/.test(code) && asOperand(code.slice(1, -1)) === code ? code.slice(1, -1) : code;

/** A variable at the place that already holds what the code gives. */
export const variableFor = (code: string, place: CodePlace): string | undefined =>
  variablesAt(place).find(({ commands, from }) => portCode(commands, from, place) === code)?.name;
