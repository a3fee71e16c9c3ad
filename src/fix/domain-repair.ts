import { getIn, type Path } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import type { Chart } from '../chart/chart.js';
import type { Literal } from '../chart/markers.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { ownDomainValues, type DomainValue } from '../domain/domain-values.js';
import { DEFAULT_DOMAIN } from '../resources/resources.js';
import type { Site } from '../template/expression.js';
import { verbsIn } from '../template/functions.js';
import { accessAt } from '../domain/value-access.js';
import { idiomOf } from './idiom.js';
import { insertion, type Edit, type Refusal } from './edits.js';
import { declareValue, NEW_KEY } from './new-value.js';

interface Replacement {
  file: TextFile;
  start: number;
  end: number;
  /** A pipeline that gives the text between `start` and `end`. */
  code: string;
}

const CLOSER = Number.MAX_SAFE_INTEGER;

/** Replaces a literal with its chart's domain value, which is declared first if there is none. */
export function repairLiteral(analysis: ChartAnalysis, literal: Literal, file: TextFile, chart: Chart): Edit[] | Refusal {
  const { program, domains } = analysis;
  const encounters = program.encounters.filter(({ text }) => text.toLowerCase().includes(literal.marker));
  const [encounter] = encounters;
  if (!encounter) return 'this text does not go through tpl, so it cannot hold a value';
  const instances = program.instances.filter((instance) => instance.chart === chart);
  const [instance = program.root] = instances;
  const isUsable = ({ path, key, isDeclared, isEvident }: DomainValue): boolean =>
    (isEvident || !/ingress|host|mail|env/i.test(key)) &&
    (isDeclared || path.length === instance.prefix.length + 1) &&
    path.every((step) => typeof step === 'string');
  const globals = domains.values.filter(({ path }) => path[0] === 'global' && getIn(instance.values, path) !== undefined);
  const value = [...ownDomainValues(domains, instance), ...globals].find(isUsable);
  if (!value && instance.values[NEW_KEY] !== undefined) return `the chart already uses ${NEW_KEY} for something else`;

  const inside: Path = value ? value.path.slice(value.path[0] === 'global' ? 0 : instance.prefix.length) : [NEW_KEY];
  const access = accessAt(program, literal, inside);
  if (!access) return 'this helper is not handed the values by every caller';
  const idiom = value && !value.form.prefix && access.root ? idiomOf(chart, access.root) : undefined;
  const replacement = inLiteralsForm(file, literal, idiom ?? access.code, value, Boolean(idiom));
  const edits = encounter.site.operand
    ? editString(replacement, literal, encounter.site)
    : [{ ...replacement, text: `{{ ${replacement.code} }}` }];
  return typeof edits === 'string' || value ? edits : [...edits, ...declareValue(chart)];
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
  const shift = literal.offset - source.text.toLowerCase().indexOf(literal.marker);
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
