import { formatPath } from '../base/json.js';
import { positionAt, unique } from '../base/text.js';
import type { Program } from '../chart/program.js';
import { callsIn, eachExpr, keysIn, type Expr } from '../template/expression.js';
import { isNil } from '../template/functions.js';
import type { Predictor } from '../template/predict.js';
import type { ValueKey } from '../template/value-key.js';
import { failConditionsOf } from './fail-conditions.js';

const MAX_BLAMED = 4;

const TRIPPED =
  /nil pointer|wrong type for value|invalid value|invalid type for comparison|of (?:untyped )?nil|incompatible types/;

const outputsOf = ({ entries }: Program): Expr[] => [...entries.values()].map(({ output }) => output);

/** The absent values that a failed render may have tripped over: those that Helm's error names, or that its line reads. */
export function blamedKeys(program: Program, error: string, predictor: Predictor): ValueKey[] {
  if (!TRIPPED.test(error)) return [];
  const isAbsent = (key: ValueKey): boolean => isNil(predictor.resolve(key).value);
  const named = keysNamedIn(program, error, isAbsent);
  if (named.length) return named.slice(0, MAX_BLAMED);
  const read = unique(keysIn(...printedAt(program, error)).filter(isAbsent));
  const untested = read.filter(({ uses }) => !uses.has('tested'));
  return (untested.length ? untested : read).slice(0, MAX_BLAMED);
}

function keysNamedIn(program: Program, error: string, isAbsent: (key: ValueKey) => boolean): ValueKey[] {
  const code = [...error.matchAll(/ at <(.*?)>:/g)].at(-1)?.[1] ?? '';
  const chains = (code.match(/(?:\.\w+)+/g) ?? []).map((chain) => chain.replace(/^.*\.Values\./, '.'));
  const chainOf = ({ path }: ValueKey): string => `.${formatPath(path)}`;
  const keys = chains.length ? keysIn(...outputsOf(program)) : [];
  const named = keys.filter((key) => chains.some((chain) => chainOf(key).endsWith(chain)) && isAbsent(key));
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
