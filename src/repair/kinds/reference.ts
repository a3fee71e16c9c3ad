import { uniqueBy } from '../../base/collections.js';
import { asText, getIn, startsWith } from '../../base/json.js';
import { lineEnd, lineStart } from '../../base/text.js';
import type { Instance } from '../../chart/instances.js';
import { withoutIndexes } from '../../cluster/field-ref.js';
import type { Manifest } from '../../cluster/manifest.js';
import { purposeOf } from '../../cluster/references.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import type { LocatedViolation } from '../../findings/located.js';
import { NameFormula } from '../../names/name-formula.js';
import type { BrokenReference } from '../../names/sightings.js';
import { valueChanges } from '../../names/variations.js';
import type { Range } from '../../sourcemap/key-search.js';
import { keysIn } from '../../template/expression.js';
import { keysTestedBy, Predictor, type Guard } from '../../template/predict.js';
import type { ValueKey } from '../../template/value-key.js';
import type { Change } from '../../values/changes.js';
import type { ValuesSet } from '../../values/values-set.js';
import { brokenParts, type BrokenPart } from '../broken-parts.js';
import { outlineOf, type Wording } from '../code/field-phrase.js';
import { asTemplate, type Phrase } from '../code/phrase.js';
import { subchartRootAt, withoutParentheses } from '../code/porting.js';
import { occurrences, type Slot } from '../code/slot.js';
import { slotsAt, valueHolding } from '../code/slots.js';
import { inFile } from '../code/source-edits.js';
import { emptiedDefault } from '../code/whole-default.js';
import type { Edit } from '../edits.js';
import { isMendedReference, servicesLike } from '../mended-words.js';
import type { Plan, Refusal, RepairKind } from '../plan.js';
import { withChanges } from '../proof-sets.js';

/** How many places to try, from the helper that writes a word out to its caller. */
const MAX_PLACES = 3;
const MAX_FIELD_LENGTH = 4000;

/** Of the notes, only those whose name is known to go with the Service. A namespace may be derived on purpose. */
function isWorthMending({ broken, severity, subject }: LocatedViolation): boolean {
  if (!broken?.fails.service || severity !== 'note') return Boolean(broken?.fails.service);
  const { render, reference } = broken.fails;
  if (render.analysis.program.loaded.top.metadata.deprecated === true) return false;
  const isOnlyShown =
    reference.manifest === render.notes || Boolean(reference.host?.isCertificateName) || purposeOf(reference) === 'link';
  return getIn(subject.facts, ['broken', 'fault']) === 'namespace' ? isOnlyShown : broken.resolves !== undefined;
}

const isServiceName = ({ broken }: LocatedViolation): boolean => broken?.fails.reference.kind === 'service-name';

/** Writes the name, the namespace or the port of a reference as its Service does. */
export const referenceRepair: RepairKind = {
  handles: (violation) => isWorthMending(violation) && !isServiceName(violation),
  pick: (violations) =>
    uniqueBy(violations.filter(isWorthMending), ({ field, subject, broken }) =>
      JSON.stringify([
        field?.manifest.source,
        withoutIndexes(field?.path ?? []),
        broken?.fails.service?.source,
        // A certificate lists several forms of one name, and a loop the same form for each member.
        broken?.fails.reference.name.replace(/-\d+\b/g, ''),
        getIn(subject.facts, ['broken', 'fault']),
      ]),
    ),
  plan: planReference,
  advice: adviceFor,
};

/** Kubernetes refuses to change that field, so it is not for a default run to write. */
export const serviceNameRepair: RepairKind = {
  ...referenceRepair,
  handles: (violation) => isWorthMending(violation) && isServiceName(violation),
  isUnsafe: true,
  plan(violation) {
    const plans = planReference(violation);
    const remark = `The serviceName of ${violation.field?.manifest.name} changes where it was wrong. To upgrade there, first delete the StatefulSet with --cascade=orphan.`;
    return typeof plans === 'string' ? plans : plans.map((plan) => ({ ...plan, remark }));
  },
};

/** A broken part, with where the sketch of its template has it. */
type PlacedPart = BrokenPart & { range?: Range; wording: Wording };

function placed(render: RenderedChart, part: BrokenPart): PlacedPart {
  const { field, word, wording = () => undefined } = part;
  const outline = outlineOf(render, field.manifest);
  const { text } = outline;
  const found = outline.find(field);
  const isExact = found.match === 'text' && found.end - found.start === field.text?.length;
  const start = isExact ? found.start : (found.valueAt ?? lineStart(text, found.start));
  const end = isExact ? found.end : field.text && found.match !== 'text' ? start + MAX_FIELD_LENGTH : lineEnd(text, start + 1);
  const [first] = occurrences(text.slice(start, end), word);
  return { ...part, wording, range: first && { start: start + first.start, end: start + first.end } };
}

/** Whether another phrase in the slot's place would take a setting from the installer, such as a host of their own. */
function dropsSetting({ sourceMap }: RenderedChart, { reads }: Slot, { model, word, aspect }: BrokenPart): boolean {
  const ofModel = new NameFormula(sourceMap, model).keys();
  const entry = sourceMap.entryOf(model.manifest);
  const isPrintedThere = (key: ValueKey): boolean =>
    entry !== undefined &&
    keysIn(entry.output).includes(key) &&
    !keysTestedBy(sourceMap.locate({ ...model, path: ['kind'] }).guards).includes(key);
  return keysIn(...reads).some((key) => {
    const { path, value } = sourceMap.predictor.resolve(key);
    if (ofModel.includes(key) || key.children.size || /^(?:(?:full)?name|namespace)Override$/i.test(asText(path.at(-1))))
      return false;
    const isPartOfName =
      aspect === 'name' && typeof value === 'string' && value && value !== word.text && word.text.includes(value);
    return !isPartOfName && (typeof value === 'boolean' || !isPrintedThere(key));
  });
}

function slotsOf(render: RenderedChart, part: PlacedPart): Slot[] {
  const { field, range, word, model } = part;
  // A helper that names the Service or another resource is right as it is.
  const namesake = render.resources.manifests.find(({ name }) => name === word.text);
  const naming = [model, ...(namesake ? [{ manifest: namesake, path: ['metadata', 'name'] }] : [])]
    .flatMap((each) => render.sourceMap.locate(each).strokes)
    .flatMap(({ trail }) => trail.slice(1));
  const isNaming = ({ place }: Slot): boolean =>
    part.aspect === 'name' &&
    naming.some(
      ({ source, start, end }) =>
        source === place.source && start <= place.start && place.start < end && !/\n/.test(source.text.slice(start, end)),
    );
  const slots = range ? slotsAt(render, outlineOf(render, field.manifest), range, word) : [];
  return slots.filter((slot) => !isNaming(slot) && !dropsSetting(render, slot, part));
}

const verbOf = ({ aspect }: BrokenPart): string => (aspect === 'port' ? '%v' : '%s');

/** The dependency that has the Service, and each change that switches it off while the reference's chart stays on. */
export function switchesOf(
  { sourceMap, analysis }: RenderedChart,
  service: Manifest,
  user: Manifest,
): { owner?: Instance; offs: Change[] } {
  const [owner, own] = [service, user].map((manifest) => sourceMap.entryOf(manifest)?.instance);
  const between = analysis.program.instances.filter(
    ({ prefix }) => startsWith(owner?.prefix ?? [], prefix) && !startsWith(own?.prefix ?? [], prefix),
  );
  const offs = between.flatMap(({ conditions: [condition], tags: [tag] }): Change[] => {
    const path = condition ?? (tag === undefined ? undefined : ['tags', tag]);
    return path ? [{ kind: 'value', path, value: false }] : [];
  });
  return { owner: between.length ? owner : undefined, offs };
}

/** The ways to word a part: the Service's code alone, or with the old text kept for when its dependency is off. */
function manners(
  violation: LocatedViolation,
  { fails }: BrokenReference,
  service: Manifest,
): ((part: PlacedPart, old: Phrase) => Wording)[] {
  const { owner, offs } = switchesOf(fails.render, service, fails.reference.manifest);
  const plain = ({ wording }: PlacedPart): Wording => wording;
  if (!owner || !offs.length) return [plain];
  const guarded =
    ({ wording }: PlacedPart, no: Phrase): Wording =>
    (to) => {
      const [root, yes] = [subchartRootAt(to, owner.prefix), wording(to)];
      return root && yes ? [{ test: withoutParentheses(root), yes, no }] : undefined;
    };
  const goesWithIt = offs.every(
    (off) => new Predictor(withChanges(fails.render.set, [off]).world).allows(violation.guards()) === false,
  );
  return goesWithIt ? [plain, guarded] : [guarded];
}

function planReference(violation: LocatedViolation): Plan[] | Refusal {
  const { broken } = violation;
  const service = broken?.fails.service;
  const found = broken && service ? brokenParts(broken, service) : [];
  if (!broken || !service || typeof found === 'string' || !found.length) return typeof found === 'string' ? found : [];
  const { render } = broken.fails;
  const parts = found.map((part) => placed(render, part));
  const slots = parts.map((part) => slotsOf(render, part));
  const values = parts.map(({ field, range }) => range && valueHolding(render, outlineOf(render, field.manifest), range));
  const [value] = values;

  const candidates = Array.from({ length: MAX_PLACES }, (_, place) =>
    manners(violation, broken, service).map((manner) => {
      const edits = parts.map((part, index) => {
        const slot = slots[index]?.[place] ?? slots[index]?.at(-1);
        const phrase = slot && manner(part, slot.old)(slot.place);
        return phrase && inFile(render, slot.place.source, slot.write(phrase, verbOf(part)));
      });
      return edits.every((each) => each !== undefined) ? { edits: edits.flat() } : undefined;
    }),
  ).flat();
  const emptied = (value && values.every((each) => each?.text === value.text) ? manners(violation, broken, service) : []).map(
    (manner) => {
      const substitutions = parts.map((part, index) => ({
        start: 0,
        end: 0,
        ...values[index],
        wording: manner(part, [{ text: part.word.text }]),
      }));
      return (
        value &&
        emptiedDefault(render, value.key, value.text, substitutions, parts.some(({ aspect }) => aspect === 'port') ? '%v' : '%s')
      );
    },
  );

  const distinct = uniqueBy(
    [...candidates, ...emptied].filter((each) => each !== undefined),
    ({ edits }) => JSON.stringify(edits.map(describe)),
  );
  if (distinct.length) return distinct.map((each) => ({ ...each, ...proofOf(broken, service, parts, violation.guards) }));
  if (value) return 'it is part of a value that cannot hold an action, and that no template can fall back for';
  return slots.every(({ length }) => length)
    ? 'the code that names the Service reads what cannot be reached from here'
    : "no one piece of code writes it, apart from a setting that is the installer's";
}

const describe = ({ file, start, end, text }: Edit): unknown => [file.name, start, end, text];

/** Where the reference resolved, the output must stay. Where it did not, only its words may change, and to the Service's. */
function proofOf(
  { fails, resolves }: BrokenReference,
  service: Manifest,
  parts: BrokenPart[],
  guards: () => Guard[],
): Omit<Plan, 'edits'> {
  const { render, reference } = fails;
  const { owner, offs } = switchesOf(render, service, reference.manifest);
  const siblings = servicesLike(fails.render.resources, service).length;
  const mending = { service, fields: parts.map(({ field }) => field), followsWhenOff: !owner || !offs.length, siblings };
  const control = (resolves ?? fails).render;
  const breaking = resolves
    ? render.set.changes.filter(
        (change) => !control.set.changes.some((other) => JSON.stringify(other) === JSON.stringify(change)),
      )
    : [];
  // While the same line names the Service, the reference has its very code. What takes another line may bring another Service.
  const leavingLine = ({ model, aspect }: BrokenPart): ValuesSet[] => {
    const formula = new NameFormula(render.sourceMap, model);
    const keys = keysTestedBy(formula.guardsAround);
    return [...valueChanges(render, keys, 'switch'), ...valueChanges(render, keys, aspect)]
      .map((change) => withChanges(control.set, [change]))
      .filter(({ world }) => {
        const predictor = new Predictor(world);
        return !predictor.allows(formula.guardsAround) && predictor.allows(guards()) !== false;
      });
  };
  const sets = (): ValuesSet[] => [render.set, control.set, ...parts.flatMap(leavingLine)];
  return {
    sets,
    onEveryWay: [breaking, ...offs.map((off) => [off])].filter(({ length }) => length),
    accountsFor: (difference, comparison) => isMendedReference(difference, comparison, mending),
    objection({ differences }, set) {
      const isChanged = ({ field }: BrokenPart): boolean =>
        differences.some(
          ({ manifest, path }) =>
            field.manifest === render.notes || (manifest.source === field.manifest.source && path.join() === field.path.join()),
        );
      return set.name === render.set.name && !parts.every(isChanged) ? 'with the edit, the name would still fail' : undefined;
    },
    judgesItself: true,
  };
}

function adviceFor({ broken }: LocatedViolation): string | undefined {
  const service = broken?.fails.service;
  const parts = broken && service ? brokenParts(broken, service) : [];
  if (!broken || typeof parts === 'string' || !parts.length) return undefined;
  const { render, reference } = broken.fails;
  const [site] = render.sourceMap.locate({ manifest: reference.manifest, path: ['kind'] }).strokes[0]?.trail ?? [];
  const steps = parts.map(({ wording, word }) => {
    const phrase = site && wording?.({ ...site, start: 0, dot: site.dollar });
    return phrase && `${asTemplate(phrase)} in place of ${word.text}`;
  });
  const isPlainValue = parts.some(({ field }) => render.sourceMap.locate(field).origin === 'values');
  const start = isPlainValue
    ? 'Pass the value through tpl, or let the template fall back on a text of its own. There, write'
    : 'Write';
  return steps.every(Boolean) ? render.analysis.program.markers.restore(`${start} ${steps.join(', and ')}.`) : undefined;
}
