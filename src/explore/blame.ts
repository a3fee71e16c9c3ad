import { lazy } from '../base/collections.js';
import { formatPath } from '../base/json.js';
import { positionAt, unique } from '../base/text.js';
import type { Program } from '../chart/program.js';
import { callsIn, eachExpr, isTruthy, keysIn, type Expr } from '../template/expression.js';
import { isNil, type Known } from '../template/functions.js';
import type { Predictor } from '../template/predict.js';
import { sketch } from '../template/sketch.js';
import type { ValueKey } from '../template/value-key.js';
import { failConditionsOf } from './fail-conditions.js';

const MAX_BLAMED = 4;

const TRIPPED =
  /nil pointer|wrong type for value|invalid value|invalid type for comparison|of (?:untyped )?nil|incompatible types/;

const outputsOf = ({ entries }: Program): Expr[] => [...entries.values()].map(({ output }) => output);

/** The empty values that a failed render may have tripped over: those that Helm's error names, or that its line or file prints. */
export function blamedKeys(program: Program, error: string, predictor: Predictor, base: Predictor): ValueKey[] {
  const broken = /YAML parse error on (\S+): /.exec(error)?.[1];
  if (broken) return newlyBlank(program, broken, predictor, base).slice(0, MAX_BLAMED);
  if (!/\bat <.*?>:/.test(error)) return [];
  const isAbsent = (key: ValueKey): boolean => isNil(predictor.resolve(key).value);
  const isEmpty = (key: ValueKey): boolean => isBlank(predictor.resolve(key).value);
  const read = lazy(() => unique(keysIn(...printedAt(program, error))));
  const likeliestFirst = [
    () => keysNamedIn(program, error, isAbsent),
    () => read().filter((key) => isAbsent(key) && !key.uses.has('tested')),
    () => keysNamedIn(program, error, isEmpty),
    () => read().filter(isEmpty),
  ];
  for (const suspects of likeliestFirst) {
    const keys = suspects();
    if (keys.length) return keys.slice(0, MAX_BLAMED);
  }
  return [];
}

const isBlank = (value: Known): boolean => value !== false && value !== 0 && !isTruthy(value);

/** The values that leave a colon bare, as in `image: {{ .name }}:{{ .tag }}`, and did not in the base. */
function newlyBlank({ entries, keys }: Program, name: string, predictor: Predictor, base: Predictor): ValueKey[] {
  const output = entries.get(name)?.output;
  const blankUnder = (world: Predictor): ValueKey[] =>
    (output ? sketch(output, world) : []).flatMap(({ key, text }, index, strokes) => {
      const touchesColon = strokes[index - 1]?.text.endsWith(':') || strokes[index + 1]?.text.startsWith(':');
      return key && !text && touchesColon ? [keys.at(key)] : [];
    });
  const before = new Set(blankUnder(base));
  return unique(blankUnder(predictor)).filter((key) => !before.has(key));
}

function keysNamedIn(program: Program, error: string, isSuspect: (key: ValueKey) => boolean): ValueKey[] {
  const code = [...error.matchAll(/ at <(.*?)>:/g)].at(-1)?.[1] ?? '';
  const chains = (code.match(/(?:\.\w+)+/g) ?? []).map((chain) => chain.replace(/^.*\.Values\./, '.'));
  const chainOf = ({ path }: ValueKey): string => `.${formatPath(path)}`;
  const keys = chains.length ? keysIn(...outputsOf(program)) : [];
  const named = keys.filter((key) => chains.some((chain) => chainOf(key).endsWith(chain)) && isSuspect(key));
  const exact = named.filter((key) => chains.includes(chainOf(key)));
  return exact.length ? exact : named;
}

/** What the actions print on the line at which Helm stopped. */
function printedAt(program: Program, error: string): Expr[] {
  const [, file, line] = [...error.matchAll(/\/(templates\/[^\s:]+):(\d+):\d+/g)].at(-1) ?? [];
  const printed: Expr[] = [];
  eachExpr(file ? outputsOf(program) : [], (expr) => {
    if (expr.kind !== 'print' || !expr.site.source.file?.endsWith(file ?? '')) return;
    if (positionAt(expr.site.source.text, expr.site.start).line === Number(line)) printed.push(expr.of);
  });
  return printed;
}

/** Whether the render failed because `lookup` found nothing, which no values can mend. */
export function failsOnLookup(program: Program, error: string, predictor: Predictor): boolean {
  if (TRIPPED.test(error)) return printedAt(program, error).some((expr) => callsIn(expr).has('lookup'));
  const met = failConditionsOf(program).filter(({ guard }) => predictor.truth(guard.test) !== false);
  const named = met.filter(({ clue }) => clue && error.includes(clue));
  return named.length > 0 && named.every(({ guard }) => callsIn(guard.test).has('lookup'));
}
