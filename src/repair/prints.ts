import { countWhile, groupBy, remember } from '../base/collections.js';
import type { TextFile } from '../base/text-file.js';
import type { Program } from '../chart/program.js';
import { eachExpr, type ExprOf } from '../template/expression.js';

type Print = ExprOf<'print'>;

const indexes = new WeakMap<Program, Map<string | undefined, Print[]>>();

/** The actions of a file that print something, in their order. One in a helper is there once for each kind of call. */
export function printsIn(program: Program, file: TextFile): Print[] {
  const index = remember(indexes, program, () => {
    const prints: Print[] = [];
    eachExpr(
      [...program.entries.values()].map(({ output }) => output),
      (expr) => expr.kind === 'print' && prints.push(expr),
    );
    return groupBy(
      prints.sort((a, b) => a.site.start - b.site.start),
      ({ site }) => site.source.file,
    );
  });
  return index.get(file.name) ?? [];
}

export const codeOf = ({ site }: Print): string => site.source.text.slice(site.start, site.end);

export function printsBetween(program: Program, file: TextFile, start: number, end: number): Print[] {
  const prints = printsIn(program, file);
  return prints.slice(
    countWhile(prints, ({ site }) => site.start < start),
    countWhile(prints, ({ site }) => site.start < end),
  );
}
