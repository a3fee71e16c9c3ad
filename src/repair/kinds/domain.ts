import { remember } from '../../base/collections.js';
import { formatPath, getIn, isMap, parsePath, type JsonMap, type Path } from '../../base/json.js';
import { textOf, type TextFile } from '../../base/text-file.js';
import { isLibrary } from '../../chart/chart.js';
import type { Instance } from '../../chart/instances.js';
import type { Literal } from '../../chart/markers.js';
import type { Program } from '../../chart/program.js';
import { DEFAULT_DOMAIN } from '../../cluster/resources.js';
import { literalOf } from '../../domain/domain-subjects.js';
import { inForm, type DomainValue } from '../../domain/domain-values.js';
import { OTHER_DOMAIN } from '../../domain/literal-routes.js';
import { newDomainPath } from '../../domain/new-key.js';
import { isDeclaredOnlyBelow, pathInside, usableDomainValue } from '../../domain/own-domain.js';
import { accessAt, encountersOf } from '../../domain/value-access.js';
import type { Site } from '../../template/expression.js';
import { verbsIn } from '../../template/functions.js';
import type { ValuesSet } from '../../values/values-set.js';
import { insertion, type Edit } from '../edits.js';
import { idiomOf } from '../idiom.js';
import { declareValue } from '../new-value.js';
import { UNREACHED, type Plan, type Planning, type Refusal, type RepairKind } from '../plan.js';
import { withChanges } from '../proof-sets.js';

interface Replacement {
  file: TextFile;
  start: number;
  end: number;
  /** A pipeline that gives the text between `start` and `end`. */
  code: string;
}

/** The value that an edit reads. */
interface Choice {
  /** As the literal's own chart writes it. */
  inside: Path;
  /** Absent for a new one. */
  value?: DomainValue;
}

const CLOSER = Number.MAX_SAFE_INTEGER;
const GLOBAL_PATH = ['global', 'clusterDomain'];
const BARE = { prefix: '', suffix: '' };

/** Replaces a literal with its chart's domain value, which is declared first if there is none. */
export const domainRepair: RepairKind = {
  handles: ({ rule }) => rule.repair === 'use-domain-value',
  plan({ subject, position: { file }, set }, planning) {
    const { program, settings } = planning.analysis;
    const literal = literalOf(subject);
    if (subject.facts.use !== 'lookup') return 'it is not a name that is resolved';
    // `--fix` explores the notes too, which a plain run does not.
    if (!set && (settings.exploreNotes || !subject.facts.isInNotes)) return UNREACHED;
    if (!literal) return 'the domain is put together from pieces, or is also compared';
    if (!encountersOf(program, literal).length) return 'this text does not go through tpl, so it cannot hold a value';
    const owner = program.instances.find(({ chart }) => chart === program.owners.get(file)) ?? program.root;
    const instance = isLibrary(owner.chart) ? program.root : owner;
    const planned = choicesFor(planning, instance).map((choice) => planWith(planning, instance, literal, file, choice, set));
    return planned.find((plans) => typeof plans !== 'string') ?? planned[0] ?? [];
  },
};

const choices = new WeakMap<Planning, Map<Instance, Choice[]>>();

/** The best first. A global comes last, for a helper that runs with the values of several charts. */
function choicesFor(planning: Planning, instance: Instance): Choice[] {
  const { analysis, isDependency } = planning;
  const at = (inside: Path): Choice => ({
    inside,
    value: analysis.domains.values.find(
      (value) => value.isDeclared && formatPath(value.path) === formatPath(wholePath(inside, instance)),
    ),
  });
  const known = remember(choices, planning, () => new Map<Instance, Choice[]>());
  return remember(known, instance, () => {
    if (analysis.settings.domainKey) return [at(parsePath(analysis.settings.domainKey))];
    const value = usableDomainValue(analysis, instance);
    const best = value
      ? { inside: pathInside(value, instance), value }
      : at(isDependency ? GLOBAL_PATH : newDomainPath(analysis));
    return [best, at(GLOBAL_PATH)];
  });
}

const wholePath = (inside: Path, { prefix }: Instance): Path => (inside[0] === 'global' ? inside : [...prefix, ...inside]);

function planWith(
  { analysis, released }: Planning,
  instance: Instance,
  literal: Literal,
  file: TextFile,
  { inside, value }: Choice,
  set: ValuesSet | undefined,
): Plan[] | Refusal {
  const { program } = analysis;
  const path = wholePath(inside, instance);
  if (!value && getIn(program.defaults, path) !== undefined)
    return `the chart already uses ${formatPath(inside)} for something else; name another key with --domain-key`;
  const access = accessAt(program, literal, inside);
  if (!access) return 'this helper is not handed the values by every caller';

  const holder = inside[0] === 'global' ? program.root : instance;
  const isNew = !value || isDeclaredOnlyBelow(value, holder);
  // A key that templates read and values.yaml lacks is declared too, unless that would hide another that they fall back on.
  const isUndeclared = value && !value.isCommented && getIn(program.defaults, path) === undefined;
  const declared =
    isNew || isUndeclared
      ? declareValue(holder.chart, inside, value ? inForm(value, DEFAULT_DOMAIN) : DEFAULT_DOMAIN)
      : undefined;
  const isInValues = file === instance.chart.files.get('values.yaml');
  // A release that keeps its old values lacks a new key, and so do a subchart that is installed alone and a library's other users.
  const isSharedLibrary = program.owners.get(file)?.origin === 'sibling';
  const oldValues = (!isSharedLibrary && released.instances.find(({ source }) => source === instance.source)?.values) || {};
  const mayLack = getIn(oldValues, inside) === undefined && !(isInValues && holder === instance);
  const mayCopy = value && !isSharedLibrary && !value.form.prefix && !analysis.settings.domainKey;
  const idiom = mayCopy && access.root ? idiomOf(analysis, instance, access.root) : undefined;
  const { prefix, suffix } = value?.form ?? BARE;
  // In values.yaml, the text may stand between double quotes.
  const quote = isInValues ? '`' : '"';
  const fallback = mayLack || value?.isUnset ? ` | default ${quote}${prefix}${DEFAULT_DOMAIN}${suffix}${quote}` : '';
  const read = idiom?.code ?? (mayLack ? pastMissingMaps(access.code, inside, oldValues) : access.code) + fallback;

  const replacement = inLiteralsForm(file, literal, read, value);
  const site = encountersOf(program, literal)[0]?.site;
  const edits = site?.operand
    ? editString(replacement, literal, site)
    : [{ file, start: replacement.start, end: replacement.end, text: `{{ ${replacement.code} }}` }];
  if (typeof edits === 'string') return edits;
  const changed = site?.source.key && pathInside({ path: site.source.key }, instance);
  const reads = idiom?.reads ?? [value ?? { path, form: BARE }];
  // Behind a helper or a fallback, the markers of the defaults do not show what setting a value does.
  const moved = (idiom ?? value?.isUnset) ? reads : [];
  const plan: Plan = {
    edits: edits.map((edit) => ({ ...edit, value: changed })),
    declared,
    keepsText: true,
    sets: () =>
      moved.flatMap(({ path, form }) =>
        set ? withChanges(set, [{ kind: 'value', path, value: form.prefix + OTHER_DOMAIN + form.suffix }]) : [],
      ),
    intended: (rendered, under) => domainsChosen(rendered, under, reads).map((domain) => typedOver(file, literal, domain)),
  };
  return isUndeclared && !isNew && reads.length === 1
    ? [plan, { ...plan, declared: undefined }]
    : [{ ...plan, declared: isNew ? declared : undefined }];
}

/** `(.Values.global).clusterDomain` is empty where `.Values.global.clusterDomain` stops the render. */
function pastMissingMaps(code: string, inside: Path, values: JsonMap): string {
  const present = inside.findIndex((_, depth) => !isMap(getIn(values, inside.slice(0, depth + 1))));
  const steps = inside.slice(present + 1).map((step) => `.${step}`);
  if (!code.endsWith(`.${inside.slice(present).join('.')}`)) return code;
  return steps.reduce((inner, step) => `(${inner})${step}`, code.slice(0, code.length - steps.join('').length));
}

/** The domains other than the default that a set, and not the chart itself, gives these values. */
function domainsChosen({ defaults, markers }: Program, { world }: ValuesSet, reads: { path: Path }[]): string[] {
  return reads.flatMap(({ path }) => {
    const value = getIn(world.values, path);
    if (typeof value !== 'string' || value === getIn(defaults, path)) return [];
    const domain = markers.restore(value).replace(/^\.?(?:svc\.)?|\.$/g, '');
    return domain && domain !== DEFAULT_DOMAIN ? [domain] : [];
  });
}

function typedOver(file: TextFile, { offset, text }: Literal, domain: string): Edit {
  const dotted = domain.split('.').join(text.slice('cluster'.length, -'local'.length));
  return { file, start: offset, end: offset + text.length, text: text === text.toUpperCase() ? dotted.toUpperCase() : dotted };
}

/** Takes in the `svc.` and the dots that the value has, or else strips them from it. */
function inLiteralsForm(file: TextFile, { offset, text }: Literal, read: string, value: DomainValue | undefined): Replacement {
  const source = textOf(file);
  const { prefix, suffix } = value?.form ?? BARE;
  const dot = text.slice('cluster'.length, -'local'.length);
  const hasPrefix = dot === '.' && source.endsWith(prefix, offset);
  const hasSuffix = dot === '.' && source.startsWith(suffix, offset + text.length);
  const stages = [
    read,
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
