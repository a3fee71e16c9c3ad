import { remember } from '../base/collections.js';
import type { Path } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { lineAround } from '../base/text.js';
import type { Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import { select, type Encounter } from '../template/expand.js';
import { argsOf, constantText, type Expr } from '../template/expression.js';

/** How to write a value at one point of a template. */
export interface Access {
  code: string;
  /** How the chart's root is written there, if the value is reached through it. */
  root?: string;
}

const IDENTIFIER = /^[A-Za-z_]\w*$/;

function written(from: string, steps: string[]): string {
  const plain = steps.findIndex((step) => !IDENTIFIER.test(step));
  const chain =
    (steps.length && plain && from === '.' ? '' : from) +
    steps
      .slice(0, plain < 0 ? undefined : plain)
      .map((step) => `.${step}`)
      .join('');
  return plain < 0
    ? chain
    : `index ${chain} ${steps
        .slice(plain)
        .map((step) => JSON.stringify(step))
        .join(' ')}`;
}

/** Each name in force, and the entries of the dicts among them. */
function handles(name: string, expr: Expr, depth = 0): [string, Expr][] {
  const keys =
    depth < 2 ? (argsOf(expr, 'dict') ?? []).flatMap((key, index) => (index % 2 ? [] : (constantText(key) ?? []))) : [];
  return [
    [name, expr],
    ...keys.filter((key) => IDENTIFIER.test(key)).flatMap((key) => handles(written(name, [key]), select(expr, [key]), depth + 1)),
  ];
}

/** A way to write `path` that works wherever the text is used. One that its line already uses comes first. */
function findAccess(encounters: Encounter[], path: Path, isTarget: (expr: Expr) => boolean, line: string): Access | undefined {
  const steps = path.map(String);
  const [first = [], ...others] = encounters.map(({ names }) => {
    const all = names.flatMap(([name, expr]) => handles(name, expr));
    const viaRoot = all.flatMap(([name, expr]): Access[] =>
      isTarget(select(expr, ['Values', ...steps])) ? [{ code: written(name, ['Values', ...steps]), root: name }] : [],
    );
    const viaValues = all.flatMap(([name, expr]) =>
      [...steps.keys(), steps.length].flatMap((from) =>
        isTarget(select(expr, steps.slice(from))) ? [{ code: written(name, steps.slice(from)) }] : [],
      ),
    );
    return [...viaRoot, ...viaValues];
  });
  const common: Access[] = first.filter(({ code }) => others.every((accesses) => accesses.some((other) => other.code === code)));
  const roots = [...line.matchAll(/(?<![\w.$])([$.\w]*)\.(?:Release|Values)\b/g)].map(([, root]) => root || '.');
  return common.find(({ root }) => root && roots.includes(root)) ?? common[0];
}

const encounterIndexes = new WeakMap<Program, Map<Literal, Encounter[]>>();

/** Where the expansion met the literal as part of a template. Text that never goes through `tpl` has none. */
export function encountersOf(program: Program, literal: Literal): Encounter[] {
  const index = remember(encounterIndexes, program, () => {
    const byLiteral = new Map<Literal, Encounter[]>();
    for (const encounter of program.encounters)
      for (const each of new Set(program.markers.markersIn(encounter.text))) remember(byLiteral, each, () => []).push(encounter);
    return byLiteral;
  });
  return index.get(literal) ?? [];
}

/** How much of a long line is read for the way in which it writes the root. */
const NEARBY = 200;

/** What to type in a literal's place to read the value at `inside`, a path in the values of the literal's own chart. */
export function accessAt(program: Program, literal: Literal, inside: Path): Access | undefined {
  const { file, offset } = literal;
  if (!file) return undefined;
  const instances = program.instances.filter(({ chart }) => chart === program.owners.get(file));
  const targets = instances.map(({ prefix }) => program.keys.at(inside[0] === 'global' ? inside : [...prefix, ...inside]));
  const from = Math.max(0, offset - NEARBY);
  return findAccess(
    encountersOf(program, literal),
    inside,
    (expr) => expr.kind === 'value' && targets.includes(expr.key),
    lineAround(textOf(file).slice(from, offset + NEARBY), offset - from),
  );
}
