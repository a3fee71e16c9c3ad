import { lazy, remember } from '../base/collections.js';
import { asMaps, getIn, lastKey, type Path } from '../base/json.js';
import { unique } from '../base/text.js';
import type { Entry } from '../chart/program.js';
import { dialledPortOf, reachesPods, servicePortFor } from '../cluster/dialled-port.js';
import type { Manifest } from '../cluster/manifest.js';
import { destinationOf, type Reference } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { isNameOverride } from '../sourcemap/host-values.js';
import { keysIn } from '../template/expression.js';
import { keysTestedBy, Predictor, type Guard } from '../template/predict.js';
import { EACH, type ValueKey } from '../template/value-key.js';
import { applyChange, type Change } from '../values/changes.js';
import { forecastOf, holdsLabel, type Forecast } from './forecast.js';
import { NameFormula } from './name-formula.js';
import {
  isChoice,
  isNaming,
  LONG_RELEASE,
  OTHER_NAMESPACE,
  OTHER_PORT,
  releaseNames,
  valueChanges,
  type Aspect,
} from './variations.js';

/** What the formulas say of a reference and its Service under one change. Only `holds` spares a render. */
type Verdict = 'holds' | 'breaks' | 'unknown';

/** The changes of one aspect that may part a reference from its Service, those that are foretold to first. */
export interface Doubt {
  aspect: Aspect;
  changes: { change: Change; isForetold: boolean }[];
}

const keysOfTemplates = new WeakMap<Entry, Set<ValueKey>>();

/** A reference that works in one render, with its Service. */
export class Pair {
  private readonly forecast: Forecast;
  private readonly dialled: NameFormula;
  private readonly name: NameFormula;
  private readonly isExhaustive: boolean;

  constructor(
    readonly render: RenderedChart,
    readonly reference: Reference,
    readonly service: Manifest,
  ) {
    this.forecast = forecastOf(render);
    this.dialled = this.forecast.reference(reference);
    this.name = this.forecast.nameOf(service);
    this.isExhaustive = render.analysis.settings.exhaustive;
  }

  /** What keeps the two rendered. */
  get guards(): Guard[] {
    return [
      ...this.dialled.guards,
      ...this.forecast.guardsOf(this.service),
      ...this.name.guards,
      ...(this.offeredPort()?.guards ?? []),
    ];
  }

  /** Each aspect under which the two are not proved to stay together. */
  doubts(): Doubt[] {
    const aspects: [Aspect, Change[], (predictor: Predictor, change: Change) => Verdict][] = [
      ['name', releaseNames(this.render, this.charts()), (predictor) => this.nameUnder(predictor)],
      ['name', this.namings(), (predictor) => this.nameUnder(predictor)],
      ['namespace', this.moves(), (predictor) => this.namespaceUnder(predictor)],
      ['port', this.portChanges(), (predictor, change) => this.portUnder(predictor, change)],
      ['switch', this.switches(), (predictor) => this.existenceUnder(predictor)],
      ['switch', this.choices(), (predictor, change) => this.choiceUnder(predictor, change)],
    ];
    return aspects.map(([aspect, changes, verdictOf]) => {
      const verdicts = changes.map((change) => {
        const predictor = this.forecast.under(change);
        const verdict = this.dialled.isWrittenIn(predictor) ? verdictOf(predictor, change) : 'holds';
        return { change, verdict: this.isExhaustive && verdict === 'holds' ? 'unknown' : verdict };
      });
      const doubtful = verdicts.filter(({ change, verdict }) => verdict === 'unknown' && this.standsForOthers(change));
      const foretold = verdicts.filter(({ verdict }) => verdict === 'breaks');
      return {
        aspect,
        changes: [...foretold, ...doubtful].map(({ change, verdict }) => ({ change, isForetold: verdict === 'breaks' })),
      };
    });
  }

  /** Where the formulas are silent, a release name that is a chart's stands for those that hold it, and the long one for the rest. */
  private standsForOthers(change: Change): boolean {
    return (
      this.isExhaustive ||
      change.kind !== 'release-name' ||
      [this.render.analysis.program.root.name, ...this.charts(), LONG_RELEASE].includes(change.text)
    );
  }

  private readonly charts = lazy(() =>
    unique(
      [this.service, this.reference.manifest].flatMap((manifest) => this.render.sourceMap.entryOf(manifest)?.instance.name ?? []),
    ),
  );

  private keysOfTemplate(manifest: Manifest): Set<ValueKey> {
    const entry = this.render.sourceMap.entryOf(manifest);
    return entry ? remember(keysOfTemplates, entry, () => new Set(keysIn(entry.output))) : new Set();
  }

  /** For `--exhaustive`, which does not trust the formulas to know what a field reads. */
  private keysCalled(pattern: RegExp): ValueKey[] {
    const manifests = this.isExhaustive ? [this.service] : [];
    return manifests.flatMap((manifest) => [...this.keysOfTemplate(manifest)]).filter(({ path }) => pattern.test(lastKey(path)));
  }

  /** The values that choose among several lines for a field of the Service. */
  private choosersOf({ guardsAround }: NameFormula): ValueKey[] {
    const ofResource = this.forecast.guardsOf(this.service);
    return keysTestedBy(guardsAround.filter(({ test }) => !ofResource.some((guard) => guard.test === test)));
  }

  private namings(): Change[] {
    const { render, forecast, dialled, name, reference } = this;
    // A value that only the reference reads is the installer's way to aim it, unless it renames resources too.
    const renamesMore = (key: ValueKey): boolean =>
      isNameOverride(key.path) || forecast.nameOf(reference.manifest).keys().includes(key);
    const keys = [
      ...name.keys(),
      ...this.choosersOf(name),
      ...dialled.keys().filter(renamesMore),
      ...this.keysCalled(/name(?:Override)?$/i),
    ];
    const isOverride = ({ path }: ValueKey): number => Number(lastKey(path) === 'fullnameOverride' && path[0] !== 'global');
    return valueChanges(
      render,
      keys.toSorted((a, b) => isOverride(b) - isOverride(a)),
      'name',
    );
  }

  private nameUnder(predictor: Predictor): Verdict {
    if (predictor.allows(this.forecast.guardsOf(this.service)) === false) return 'holds';
    const [text, label] = [this.dialled.textIn(predictor), this.name.wordIn(predictor)];
    if (!this.name.isWrittenIn(predictor))
      return text === this.dialled.textIn(this.render.sourceMap.predictor) && text ? 'breaks' : 'unknown';
    return text === undefined || label === undefined ? 'unknown' : holdsLabel(text, label) ? 'holds' : 'breaks';
  }

  /** What says in which namespace the reference is looked up. */
  private readonly soughtIn = lazy((): NameFormula | undefined => {
    const { manifest, namespacePath } = this.reference;
    if (namespacePath) return this.forecast.field(manifest, namespacePath);
    return destinationOf(this.render.resources, this.reference)?.namesNamespace
      ? this.dialled
      : this.forecast.namespaceOf(manifest);
  });

  private moves(): Change[] {
    // A namespace that is written only once its value is set is in no formula of this render.
    const keysOf = (manifest: Manifest): ValueKey[] =>
      this.forecast.namespaceOf(manifest)?.keys() ??
      [...this.keysOfTemplate(manifest)].filter(({ path }) => /^namespace(?:Override)?$/.test(lastKey(path)));
    const keys = [...keysOf(this.service), ...keysOf(this.reference.manifest), ...this.keysCalled(/namespace/i)];
    return valueChanges(this.render, keys, 'namespace');
  }

  private namespaceUnder(predictor: Predictor): Verdict {
    const isMoved = (formula: NameFormula | undefined, manifest: Manifest): boolean | undefined => {
      if (formula) return formula.textIn(predictor)?.includes(OTHER_NAMESPACE);
      const isMovedBy = (key: ValueKey): boolean => predictor.resolve(key).value === OTHER_NAMESPACE;
      return [...this.keysOfTemplate(manifest)].some(isMovedBy) ? undefined : false;
    };
    const ours = isMoved(this.soughtIn(), this.reference.manifest);
    const theirs = isMoved(this.forecast.namespaceOf(this.service), this.service);
    return ours === undefined || theirs === undefined ? 'unknown' : ours === theirs ? 'holds' : 'breaks';
  }

  /** The field that the dialled port must agree with: the Service's, or behind a headless one a container's. */
  private readonly offeredPort = lazy((): NameFormula | undefined => {
    const { render, reference, service, forecast } = this;
    const entry = servicePortFor(render.resources, reference, service);
    const { port } = dialledPortOf(reference) ?? {};
    if (!entry) return undefined;
    if (typeof port === 'string') return forecast.field(service, [...entry.path, 'name']);
    const isDirect = reachesPods(reference, service);
    const declarations = (isDirect ? render.resources.podsBehind(service) : []).flatMap(({ manifest, containers }) =>
      containers.flatMap(({ path, container }): [Manifest, Path][] => {
        const index = asMaps(container.ports).findIndex(({ containerPort }) => Number(containerPort) === port);
        return index < 0 ? [] : [[manifest, [...path, 'ports', index, 'containerPort']]];
      }),
    );
    return forecast.field(...(declarations[0] ?? [service, [...entry.path, 'port']]));
  });

  private readonly dialledPort = lazy((): NameFormula | undefined => {
    const port = dialledPortOf(this.reference);
    return port && !port.isImplied ? new NameFormula(this.render.sourceMap, port.field) : undefined;
  });

  private portChanges(): Change[] {
    const offered = this.offeredPort();
    if (!offered || this.reference.host?.form === 'word' || getIn(this.service.body, ['spec', 'type']) === 'ExternalName')
      return [];
    const ours = [this.service, ...this.render.resources.podsBehind(this.service).map(({ manifest }) => manifest)];
    // Where the Service's port has a value of its own, varying that one shows whether the two go together.
    const isFixed = !offered.keys().length && offered.isInTemplate;
    const isOfServer = (key: ValueKey): boolean =>
      /port/i.test(key.path.slice(-2).join()) &&
      ours.some((manifest) => manifest !== this.reference.manifest && this.keysOfTemplate(manifest).has(key));
    const keys = [
      ...offered.keys(),
      ...this.choosersOf(offered),
      ...(isFixed ? (this.dialledPort()?.keys().filter(isOfServer) ?? []) : []),
      ...this.keysCalled(/port$/i).filter(({ path }) => !path.includes(EACH)),
    ];
    return valueChanges(this.render, keys, typeof dialledPortOf(this.reference)?.port === 'string' ? 'name' : 'port');
  }

  private portUnder(predictor: Predictor, change: Change): Verdict {
    const [offered, dialled] = [this.offeredPort(), this.dialledPort()];
    if (!offered || predictor.allows(this.forecast.guardsOf(this.service)) === false) return 'holds';
    const now = String(dialledPortOf(this.reference)?.port);
    const ours = dialled ? dialled.textIn(predictor) : now;
    if (!offered.isWrittenIn(predictor)) return ours !== undefined && holdsLabel(ours, now) ? 'breaks' : 'unknown';
    const theirs = offered.wordIn(predictor);
    if (ours === undefined || theirs === undefined) return 'unknown';
    // A Service may map its port to any of the pods', so a headless one's own port changes nothing.
    const isMapped =
      isNaming(change) && theirs !== String(OTHER_PORT) && reachesPods(this.reference, this.service) && holdsLabel(ours, now);
    return holdsLabel(ours, theirs) || isMapped ? 'holds' : 'breaks';
  }

  private switches(): Change[] {
    const changes = valueChanges(this.render, keysTestedBy(this.forecast.guardsOf(this.service)), 'switch');
    // A dependency is switched off as a whole, not by scaling it to nothing.
    const isVendored = this.render.sourceMap.entryOf(this.service)?.instance.isVendored;
    return changes.filter((change) => !isVendored || change.kind !== 'value' || change.value !== 0);
  }

  private existenceUnder(predictor: Predictor): Verdict {
    const exists = predictor.allows(this.forecast.guardsOf(this.service));
    const text = this.dialled.textIn(predictor);
    if (exists || text === undefined) return exists ? 'holds' : 'unknown';
    if (holdsLabel(text, this.service.name)) return exists === false ? 'breaks' : 'unknown';
    // It now names something else: another Service of the release, or what the installer gives.
    return text.includes(predictor.world.releaseName) ? 'unknown' : 'holds';
  }

  /** The switches and modes that choose the reference's own words. */
  private choices(): Change[] {
    const keys = [this.dialled, this.dialledPort()].flatMap((each) =>
      each ? [...each.keys(), ...keysTestedBy(each.guards)] : [],
    );
    return valueChanges(this.render, keys, 'switch').filter(isChoice);
  }

  /** Other words of ours are another reference. That is worth a render where it fails, or where a naming would part it. */
  private choiceUnder(predictor: Predictor, change: Change): Verdict {
    const text = this.dialled.textIn(predictor);
    if (text === undefined || !(text.includes(predictor.world.releaseName) || holdsLabel(text, this.service.name)))
      return 'holds';
    const port = this.dialledPort();
    const hasOtherPort = port && port.textIn(predictor) !== port.textIn(this.render.sourceMap.predictor);
    if (hasOtherPort && this.portUnder(predictor, change) !== 'holds') return 'unknown';
    if (text === this.dialled.textIn(this.render.sourceMap.predictor)) return 'holds';
    const namings = [...releaseNames(this.render, this.charts()), ...this.namings().filter(isNaming)];
    const predictors = [predictor, ...namings.map((naming) => new Predictor(applyChange(predictor.world, naming)))];
    return predictors.some((each) => this.nameUnder(each) === 'breaks') ? 'unknown' : 'holds';
  }
}
