import { formatPath } from '../base/json.js';
import { positionAt } from '../base/text.js';
import type { Program } from '../chart/program.js';
import { eachExpr, keysIn } from '../template/expression.js';
import type { Predictor } from '../template/predict.js';
import type { ValueKey } from '../template/value-key.js';

const MAX_BLAMED = 4;

/** The absent values that a failed render may have tripped over: those that Helm's error names, or that its line prints. */
export function blamedKeys(program: Program, error: string, predictor: Predictor): ValueKey[] {
  if (
    !/nil pointer|wrong type for value|invalid value|invalid type for comparison|of (?:untyped )?nil|incompatible types/.test(
      error,
    )
  )
    return [];
  const outputs = [...program.entries.values()].map(({ output }) => output);
  const isAbsent = (key: ValueKey): boolean => (predictor.resolve(key).value ?? undefined) === undefined;
  const code = [...error.matchAll(/ at <(.*?)>:/g)].at(-1)?.[1] ?? '';
  const chains = (code.match(/(?:\.\w+)+/g) ?? []).map((chain) => chain.replace(/^.*\.Values\./, '.'));
  const named = keysIn(...outputs).filter(
    (key) => chains.some((chain) => `.${formatPath(key.path)}`.endsWith(chain)) && isAbsent(key),
  );
  const exact = named.filter((key) => chains.includes(`.${formatPath(key.path)}`));
  if (named.length) return (exact.length ? exact : named).slice(0, MAX_BLAMED);

  const [, file = '', line] = [...error.matchAll(/\/(templates\/[^\s:]+):(\d+):\d+/g)].at(-1) ?? [];
  const printed: ValueKey[] = [];
  eachExpr(outputs, (expr) => {
    if (expr.kind !== 'print' || !expr.site.source.file?.endsWith(file)) return;
    if (positionAt(expr.site.source.text, expr.site.start).line === Number(line))
      printed.push(...keysIn(expr.of).filter((key) => isAbsent(key) && !key.uses.has('tested')));
  });
  return printed.slice(0, MAX_BLAMED);
}
