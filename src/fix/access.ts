import { groupBy, remember } from '../base/collections.js';
import type { Path } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import type { Chart } from '../chart/chart.js';
import { select, type Encounter } from '../template/expand.js';
import { argsOf, constantText, type Expr } from '../template/expression.js';

/** How to write a value at one point of a template. */
export interface Access {
  code: string;
  /** How the chart's root is written there, if the value is reached through it. */
  root?: string;
}

const idioms = new WeakMap<Chart, string | undefined>();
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
export function findAccess(
  encounters: Encounter[],
  path: Path,
  isTarget: (expr: Expr) => boolean,
  line: string,
): Access | undefined {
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

/** The longer expression that the chart itself most often prints after `.svc.`, such as a helper or a global with a fallback. */
export function idiomOf(chart: Chart, root: string): string | undefined {
  const idiom = remember(idioms, chart, () => commonestIdiom(chart));
  return idiom?.replaceAll('\0.', () => (root === '.' ? '.' : `${root}.`)).replaceAll('\0', () => root);
}

/** A null character stands for the root. */
function commonestIdiom(chart: Chart): string | undefined {
  const uses = [...chart.files].flatMap(([inside, file]) =>
    inside.startsWith('templates/') ? [...textOf(file).matchAll(/\.svc\.\{\{-?\s*([^{}\n]+?)\s*-?\}\}/g)] : [],
  );
  const rooted = uses.map(([, code = '']) =>
    code
      .replace(/(?<![\w.)])\$?\.Values\b/g, '\0.Values')
      .replace(/(?<=^(?:include|template) "[^"]+" )[.$]$/, '\0')
      .replace(/^template /, 'include '),
  );
  const portable = rooted.filter((code) => code.includes('\0') && !/\$|(?:^|[\s(])\./.test(code.replace(/"[^"]*"/g, '')));
  const [commonest] = [...groupBy(portable, (code) => code).values()].sort((a, b) => b.length - a.length)[0] ?? [];
  return commonest && /^\0[\w.]+$/.test(commonest) ? undefined : commonest;
}
