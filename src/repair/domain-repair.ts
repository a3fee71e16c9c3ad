import { remember } from '../base/collections.js';
import { textOf, type TextFile } from '../base/text-file.js';
import type { Chart } from '../chart/chart.js';
import type { Instance } from '../chart/instances.js';
import type { Literal } from '../chart/markers.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { inForm, type DomainValue } from '../domain/domain-values.js';
import { isDeclaredOnlyBelow, pathInside, usableDomainValue } from '../domain/own-domain.js';
import { accessAt, encountersOf } from '../domain/value-access.js';
import type { Site } from '../template/expression.js';
import { verbsIn } from '../template/functions.js';
import { insertion, type Edit } from './edits.js';
import { idiomOf } from './idiom.js';
import { declareValue, NEW_KEY } from './new-value.js';
import type { Plan, Refusal } from './plan.js';

interface Replacement {
  file: TextFile;
  start: number;
  end: number;
  /** A pipeline that gives the text between `start` and `end`. */
  code: string;
}

const CLOSER = Number.MAX_SAFE_INTEGER;

const chosenValues = new WeakMap<Instance, DomainValue | undefined>();

/** Replaces a literal with its chart's domain value, which is declared first if there is none. */
export function repairLiteral(analysis: ChartAnalysis, literal: Literal, file: TextFile, chart: Chart): Plan | Refusal {
  const { program } = analysis;
  const [encounter] = encountersOf(program, literal);
  if (!encounter) return 'this text does not go through tpl, so it cannot hold a value';
  const instance = program.instances.find((each) => each.chart === chart) ?? program.root;
  const value = remember(chosenValues, instance, () => usableDomainValue(analysis, instance));
  if (!value && instance.values[NEW_KEY] !== undefined) return `the chart already uses ${NEW_KEY} for something else`;

  const inside = value ? pathInside(value, instance) : [NEW_KEY];
  const access = accessAt(program, literal, inside);
  if (!access) return 'this helper is not handed the values by every caller';
  const isNew = !value || isDeclaredOnlyBelow(value, instance);
  const idiom = value && !value.form.prefix && access.root ? idiomOf(analysis, instance, access.root) : undefined;
  const replacement = inLiteralsForm(file, literal, idiom?.code ?? access.code, value, Boolean(idiom));
  const edits = encounter.site.operand
    ? editString(replacement, literal, encounter.site)
    : [{ ...replacement, text: `{{ ${replacement.code} }}` }];
  if (typeof edits === 'string') return edits;
  const declared = isNew ? declareValue(chart, inside, value ? inForm(value, DEFAULT_DOMAIN) : DEFAULT_DOMAIN) : undefined;
  const reads = idiom?.reads ?? [value ?? { path: [...instance.prefix, NEW_KEY], form: { prefix: '', suffix: '' } }];
  return { edits, declared, literal, reads, isIndirect: Boolean(idiom ?? value?.isUnset) };
}

/** Takes in the `svc.` and the dots that the value has, or else strips them from it. */
function inLiteralsForm(
  file: TextFile,
  { offset, text }: Literal,
  read: string,
  value: DomainValue | undefined,
  hasOwnFallback: boolean,
): Replacement {
  const source = textOf(file);
  const { prefix, suffix } = value?.form ?? { prefix: '', suffix: '' };
  const dot = text.slice('cluster'.length, -'local'.length);
  const hasPrefix = dot === '.' && source.endsWith(prefix, offset);
  const hasSuffix = dot === '.' && source.startsWith(suffix, offset + text.length);
  const stages = [
    read,
    value?.isUnset && !hasOwnFallback && `default "${prefix}${DEFAULT_DOMAIN}${suffix}"`,
    prefix && !hasPrefix && `trimPrefix "${prefix}"`,
    suffix && !hasSuffix && `trimSuffix "${suffix}"`,
    text === text.toUpperCase() && 'upper',
    dot !== '.' && `replace "." ${JSON.stringify(dot)}`,
  ];
  return {
    file,
    start: offset - (hasPrefix ? prefix.length : 0),
    end: offset + text.length + (hasSuffix ? suffix.length : 0),
    code: stages.filter(Boolean).join(' | '),
  };
}

function editString(
  { file, start, end, code }: Replacement,
  literal: Literal,
  { source, operand, command }: Site,
): Edit[] | Refusal {
  const text = textOf(file);
  // In a templated value, the template's offsets are not the file's.
  const shift = source.file ? 0 : literal.offset - source.text.toLowerCase().indexOf(literal.marker);
  const [open, close] = [(operand?.start ?? 0) + shift, (operand?.end ?? 0) + shift];
  const quote = text[open] ?? '';
  if (!operand || !command || !/["`]/.test(quote) || text[close - 1] !== quote)
    return 'YAML quoting hides where this string starts and ends';
  // Inside quotes, a backslash in the source is already escaped.
  const pipeline =
    quote === '"' ? code.replace(/replace "\." "(.*)"$/, (_, dot: string) => `replace "." "${JSON.parse(`"${dot}"`)}"`) : code;
  const isAlone = command.operands.length === 1;
  const argument = pipeline.includes(' ') ? `(${pipeline})` : pipeline;
  if (start === open + 1 && end === close - 1) return [{ file, start: open, end: close, text: isAlone ? pipeline : argument }];

  const [head, format] = command.operands;
  const previous = command.operands[1 + verbsIn(text.slice(open, start)).length];
  if (
    head.type === 'function' &&
    head.name === 'printf' &&
    format === operand &&
    previous &&
    !text.slice(open, close).includes('%[')
  ) {
    return [{ file, start, end, text: '%s' }, insertion(file, previous.end + shift, ` ${argument}`, start)];
  }
  const wrap = (name: string): Edit[] => [
    insertion(file, open, `${isAlone ? '' : '('}${name} `),
    insertion(file, close, isAlone ? '' : ')', CLOSER),
  ];
  if (text.slice(open, close).includes('%'))
    return [...wrap('print'), { file, start, end, text: `${quote} ${argument} ${quote}` }];
  return [...wrap('printf'), { file, start, end, text: '%s' }, insertion(file, close, ` ${argument}`, start)];
}
