import { groupBy, lazy, remember } from '../base/collections.js';
import { unique } from '../base/text.js';
import { dialledPortOf } from '../cluster/dialled-port.js';
import type { Manifest } from '../cluster/manifest.js';
import { symptomOf } from '../cluster/reference-faults.js';
import { answerTo, confirmedReferences, destinationOf, type Reference } from '../cluster/references.js';
import { mayBeDialled, wordsIn } from '../cluster/spelled-names.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { isNameOverride } from '../sourcemap/host-values.js';
import type { Guard } from '../template/predict.js';
import type { ValueKey } from '../template/value-key.js';
import { forecastOf, holdsLabel } from './forecast.js';
import { serviceNamesOf } from './meetings.js';
import { Pair, type Doubt } from './pair.js';
import type { Plan } from './plans.js';
import type { Sighting } from './sightings.js';
import type { Trial, Trials } from './trials.js';
import { lineOf, twinReference } from './twins.js';
import { isNaming, valueChanges } from './variations.js';

/** A switch may show a new reference, whose Service takes another switch, and the two are then varied in their turn. */
const MAX_ROUNDS = 5;

const known = new WeakMap<RenderedChart, Reference[]>();

/** The hosts, backends and service references of a render, and each other word that spells the name of a Service. */
export function referencesOfRender(render: RenderedChart): Reference[] {
  return remember(known, render, () => {
    const { resources, analysis } = render;
    const former = new Set(analysis.settings.formerServices?.map(({ name }) => name));
    const spellsService = (word: Reference): boolean => former.has(word.name) || serviceNamesOf(render).isSpelledBy(word);
    const product = analysis.program.root.name;
    const words = resources.manifests.flatMap(wordsIn).filter((word) => mayBeDialled(word, product) && spellsService(word));
    return [...confirmedReferences(resources), ...words].filter((reference) => destinationOf(resources, reference));
  });
}

/** The changes of one aspect that are still to be tried on a pair. */
interface Question {
  pair: Pair;
  doubt: Doubt;
  /** Those that shared the last round's render. */
  shared?: Doubt['changes'];
}

/** Renders each reference beside its Service, and the two under every change that may part them. */
export class Survey {
  /** The references that fail in a render that was not made to break them, each where it first did. */
  readonly failing: Sighting[] = [];
  private readonly seen = new Map<Reference, Set<string>>();
  /** The lines of the references that have been read, by their template, name and outcome. */
  private readonly asked = new Map<string, (() => string)[]>();
  private readonly controls = new Set<RenderedChart>();
  private questions: Question[] = [];
  private plans: Plan[] = [];

  /** Without `trials`, it only reads the renders that it is given. */
  constructor(private readonly trials?: Trials) {}

  async run(renders: RenderedChart[]): Promise<void> {
    const [first] = renders;
    renders.forEach((render) => this.read(render));
    if (first?.analysis.settings.exhaustive) this.plans.push(...everySwitch(first));
    for (let round = 0; this.trials && round < MAX_ROUNDS; round++) {
      const asking = this.questions.flatMap((question) =>
        nextPlans(question, round === MAX_ROUNDS - 1).map((plan) => ({ question, plan })),
      );
      const plans = [...asking.map(({ plan }) => plan), ...this.plans.splice(0)];
      const results = await this.trials.run(plans);
      const answers = groupBy(
        asking.map((each, index) => ({ ...each, trial: results[index] })),
        ({ question }) => question,
      );
      this.questions = this.questions.filter((question) => !settle(question, answers.get(question) ?? []));
      for (const trial of unique(results))
        if (trial && (!trial.changes.length || !trial.changes.every(isNaming))) this.read(trial.render, trial);
      plans.forEach(({ meets }, index) => this.readMeeting(meets, results[index]));
    }
  }

  /** A name that needs one release name may have further faults, which show only under that one. */
  private readMeeting(reference: Reference | undefined, trial: Trial | undefined): void {
    if (!reference || trial?.changes[0]?.kind !== 'release-name') return;
    const { render, control } = trial;
    const twin = twinReference(reference, control, render);
    const service = twin && answerTo(render.resources, twin);
    if (!twin || !service) return;
    if (symptomOf(render.resources, twin)) this.failing.push({ render, reference: twin, service });
    this.ask(new Pair(render, twin, service), ({ aspect }) => aspect !== 'name');
  }

  private read(render: RenderedChart, trial?: Trial): void {
    if (this.controls.has(render)) return;
    this.controls.add(render);
    const { resources } = render;
    for (const reference of referencesOfRender(render)) {
      const symptom = symptomOf(resources, reference);
      const service = answerTo(resources, reference);
      if (service && !symptom && (!this.trials || isWithinDependency(render, reference, service))) continue;
      if (!service && reference.host?.isCertificateName && isWithinDependency(render, reference, reference.manifest)) continue;
      // What a trial's own change broke is told by comparing it with its control.
      if (symptom && trial?.changes.length && twinReference(reference, render, trial.control)) continue;
      if (!this.isNew(render, reference, `${symptom} ${service?.source} ${service?.name} ${symptom ? setKind(render) : ''}`))
        continue;
      if (symptom) this.failing.push({ render, reference, service });
      if (!this.trials) continue;
      if (service && symptom === 'port') this.plans.push(...plansToFindPort(render, reference, service));
      if (!service) this.plans.push(...(symptom ? this.plansToMeet(render, reference) : []));
      else if (!symptom || symptom === 'port') this.ask(new Pair(render, reference, service));
    }
  }

  private ask(pair: Pair, isOpen: (doubt: Doubt) => boolean = () => true): void {
    const isCertificateName = pair.reference.host?.isCertificateName;
    for (const doubt of pair.doubts().filter(isOpen)) {
      // A certificate may list more names than there are Services, so only one that is sure to lose a name is worth a render.
      if (isCertificateName) doubt.changes = doubt.changes.filter(({ change, isForetold }) => isForetold && isNaming(change));
      if (doubt.changes.length) this.questions.push({ pair, doubt });
    }
  }

  /** For a reference with no Service: the switches that render one of that name, or the naming under which the two agree. */
  private plansToMeet(control: RenderedChart, reference: Reference): Plan[] {
    const destination = destinationOf(control.resources, reference);
    if (!destination || control.resources.services(destination.service).length) return [];
    const [names, forecast] = [serviceNamesOf(control), forecastOf(control)];
    const guardsOf = (): Guard[] => forecast.reference(reference).guards;
    // A certificate may list the name of a part that is off, but a switch that only shares its render must not hide a fault.
    const hidden = (!reference.host?.isCertificateName || control.set.base) && names.hidden(destination.service);
    if (hidden) return [{ control, changes: [], guards: guardsOf(), wanted: [...hidden.guards] }];
    const { change, service } = names.meetingOf(reference, destination) ?? {};
    // What one render has borne out of the formulas holds for the other supplied sets too.
    if (!change || (service && !this.isNew(control, reference, `meets ${service.source}`))) return [];
    return [
      { control, changes: [change], guards: [...guardsOf(), ...(service ? forecast.guardsOf(service) : [])], meets: reference },
    ];
  }

  /** Most documents are the same in every render, and finding a reference's line is the costly part. */
  private isNew(render: RenderedChart, reference: Reference, outcome: string): boolean {
    const outcomes = remember(this.seen, reference, () => new Set<string>());
    if (outcomes.has(outcome)) return false;
    outcomes.add(outcome);
    const alike = remember(
      this.asked,
      `${reference.manifest.source} ${reference.name.replace(/-\d+\./, '.')} ${outcome}`,
      () => [],
    );
    const line = lazy(() => lineOf(render, reference));
    return !alike.some((other) => other() === line()) && Boolean(alike.push(line));
  }
}

/** A failure counts for more under a supplied set, and each such set is named in its finding. */
const setKind = ({ set }: RenderedChart): string => (set.base ? 'explored' : set.name);

/** How a dependency dials itself is for its own authors to check, unless the text is from its parent's values. */
export function isWithinDependency({ sourceMap }: RenderedChart, reference: Reference, service: Sighting['service']): boolean {
  const [ours, theirs] = [reference.manifest, service].map((manifest) => manifest && sourceMap.entryOf(manifest)?.instance);
  if (!ours?.isVendored || !theirs?.isVendored || ours.prefix[0] !== theirs.prefix[0]) return false;
  return !isInOwnValues(sourceMap, reference);
}

/** Whether the chart's own values spell the name out. It spares finding the line of each name in a dependency. */
function isInOwnValues({ program }: RenderedChart['sourceMap'], { text }: Reference): boolean {
  return Boolean(program.loaded.top.files.get('values.yaml')?.data.includes(text));
}

/** Takes the next changes off a question: one that is foretold to break the pair, or else all that are left. */
function nextPlans(question: Question, isLast: boolean): Plan[] {
  const { pair, doubt } = question;
  const { render: control, guards } = pair;
  const isThorough = isLast || doubt.aspect === 'switch' || control.analysis.settings.exhaustive;
  const next = doubt.changes.splice(0, isThorough || !doubt.changes[0]?.isForetold ? Infinity : 1);
  // An override hides what other values do to a name. The rest mostly do nothing, which one render of them all shows.
  const mayShare = ({ change, isForetold }: Doubt['changes'][number]): boolean =>
    !isThorough && !isForetold && !question.shared && change.kind === 'value' && isNaming(change) && !isNameOverride(change.path);
  const shared = next.filter(mayShare).length > 1 ? next.filter(mayShare) : [];
  question.shared = shared.length ? shared : undefined;
  return [
    ...next
      .filter((each) => !shared.includes(each))
      .map(({ change, isForetold }) => ({
        control,
        changes: [change],
        guards,
        isExact: isForetold && doubt.aspect === 'switch',
      })),
    ...(shared.length ? [{ control, changes: shared.map(({ change }) => change), guards }] : []),
  ];
}

/** Whether there is no more to ask. One naming that breaks a reference is mostly enough; changes that shared a render are then tried alone. */
function settle(question: Question, results: { plan: Plan; trial?: Trial }[]): boolean {
  const { pair, doubt, shared = [] } = question;
  const isBroken = results.some(({ plan, trial }) => plan.changes.length === 1 && isLost(pair, trial));
  if (isBroken && !pair.render.analysis.settings.triesEveryNaming) return true;
  if (results.some(({ plan, trial }) => plan.changes.length > 1 && (!trial || isLost(pair, trial))))
    doubt.changes.push(...shared);
  return !doubt.changes.length;
}

function isLost({ render, reference }: Pair, trial: Trial | undefined): boolean {
  const twin = trial && twinReference(reference, render, trial.render);
  const symptom = twin && symptomOf(trial.render.resources, twin);
  return symptom !== undefined && symptom !== symptomOf(render.resources, reference);
}

/** For a port that the Service lacks: the switches of a branch that writes it. */
function plansToFindPort(control: RenderedChart, reference: Reference, service: Manifest): Plan[] {
  const port = String(dialledPortOf(reference)?.port);
  const strokes = control.sourceMap.outline(service, () => true).strokesOf(service);
  const offering = strokes.find(({ active, text }) => !active && holdsLabel(text, port));
  const { guards } = forecastOf(control).reference(reference);
  return offering ? [{ control, changes: [], guards, wanted: [...offering.guards] }] : [];
}

/** Each switch and mode that the templates test, in turn. */
function everySwitch(control: RenderedChart): Plan[] {
  const below = (key: ValueKey): ValueKey[] => [key, ...[...key.children.values()].flatMap(below)];
  const tested = below(control.analysis.program.keys).filter(({ uses, comparedWith }) => uses.has('tested') || comparedWith.size);
  return valueChanges(control, tested, 'switch').map((change) => ({ control, changes: [change], guards: [] }));
}
