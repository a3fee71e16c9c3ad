import { argsOf, type Expr, type Site } from '../../template/expression.js';
import { FORMAT_VERB, printed, UNKNOWN } from '../../template/functions.js';
import type { Predictor } from '../../template/predict.js';
import type { Range } from '../../sourcemap/key-search.js';
import type { Span } from '../../template/tree.js';
import { asFormat, asOperand, asPipeline, type Phrase } from './phrase.js';
import { occurrences, type Slot, type Word } from './slot.js';
import type { SourceEdit } from './source-edits.js';
import { functionOf } from './syntax.js';

/** A run of a format's own text, or one verb. `start` and `end` are offsets in the source. */
interface Segment extends Span {
  prints: string;
  /** Where that starts in the result. */
  at: number;
  /** For a verb, the index of its argument. */
  arg?: number;
}

function segmentsOf({ source, start, end }: Site, args: Expr[] | undefined, predictor: Predictor): Segment[] {
  const segments: Segment[] = [];
  let [from, at, count] = [start + 1, 0, 0];
  const add = (to: number, arg?: number): void => {
    const given = arg === undefined ? undefined : args?.[arg];
    const value = given ? predictor.value(given) : source.text.slice(from, to);
    const prints = value === UNKNOWN ? '\0' : printed(value);
    if (to > from) segments.push({ start: from, end: to, prints, at, arg });
    [from, at] = [to, at + prints.length];
  };
  for (const { 0: verb, index } of args ? source.text.slice(start, end).matchAll(FORMAT_VERB) : []) {
    if (verb === '%%') continue;
    add(start + index);
    add(start + index + verb.length, count++);
  }
  add(end - 1);
  return segments;
}

/** The slot for a word in a `printf` or a string, if the expression is one that writes it. */
export function formatSlots(expr: Expr, predictor: Predictor, word: Word): Slot[] {
  const [format = expr, ...args] = argsOf(expr, 'printf') ?? [];
  const site = format.kind === 'constant' ? format.site : undefined;
  const { operand, command } = site ?? {};
  if (!site || !operand || !command) return [];
  const isFormat = functionOf(command) === 'printf' && command.operands[1] === operand;
  const written = site.source.text.slice(site.start, site.end);
  if (isFormat ? command.operands.length !== args.length + 2 || written.includes('%[') : format !== expr || written.includes('%'))
    return [];
  const segments = segmentsOf(site, isFormat ? args : undefined, predictor);
  const operands = isFormat ? command.operands.slice(1) : [operand];
  const code = ({ start, end }: Span): string => site.source.text.slice(start, end);

  const slotFor = (range: Range): Slot[] => {
    const own = segments.filter(({ at, prints }) => at < range.end && range.start < at + prints.length);
    if (own.some(({ at, prints, arg }) => arg !== undefined && (at < range.start || at + prints.length > range.end))) return [];
    const clipped = own.map((each) =>
      each.arg === undefined
        ? {
            ...each,
            start: each.start + Math.max(0, range.start - each.at),
            end: Math.min(each.end, each.start + range.end - each.at),
          }
        : each,
    );
    const [start, end] = [clipped[0]?.start ?? 0, clipped.at(-1)?.end ?? 0];
    const earlier = segments.filter((each) => each.arg !== undefined && each.end <= start).length;
    const replaced = own.flatMap(({ arg }) => arg ?? []);
    const [argsStart = 0, argsEnd = 0] = [earlier, earlier + replaced.length].map((index) => operands[index]?.end);
    const old: Phrase = clipped.map((each) =>
      each.arg === undefined ? { text: code(each) } : { code: code(operands[each.arg + 1] ?? each) },
    );
    const isAlone = isFormat || command.operands.length === 1;

    const write = (phrase: Phrase, verb: string): SourceEdit[] => {
      if (start === site.start + 1 && end === site.end - 1) {
        const pipeline = asPipeline(phrase, verb);
        return [{ start: isFormat ? command.start : site.start, end: argsEnd, text: isAlone ? pipeline : asOperand(pipeline) }];
      }
      const { format: text, args: added } = asFormat(phrase, verb);
      const call =
        isFormat || !added.length
          ? []
          : [
              { start: site.start, end: site.start, text: `${isAlone ? '' : '('}printf `, order: 0 },
              { start: site.end, end: site.end, text: isAlone ? '' : ')', order: Number.MAX_SAFE_INTEGER },
            ];
      return [
        { start, end, text },
        { start: argsStart, end: argsEnd, text: added.map((arg) => ` ${arg}`).join(''), order: start },
        ...call,
      ];
    };
    return [{ place: site, reads: replaced.flatMap((arg) => args[arg] ?? []), old, write }];
  };
  const slots = occurrences(segments.map(({ prints }) => prints).join(''), word).flatMap(slotFor);
  // A host that one string holds twice is mended twice.
  return slots
    .slice(0, 1)
    .map((first) => ({ ...first, write: (phrase, verb) => slots.flatMap(({ write }) => write(phrase, verb)) }));
}
