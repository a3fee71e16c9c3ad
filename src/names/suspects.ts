import { lazy, remember } from '../base/collections.js';
import { getIn, lastKey } from '../base/json.js';
import { escapeRegExp, unique } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import { answerTo, fieldOfReference, type Reference } from '../cluster/references.js';
import { installationOf, type RenderedChart } from '../domain/rendered-chart.js';
import { referenceSubject } from '../facts/hosts.js';
import { isContrived } from '../sourcemap/hidden-services.js';
import { keysTestedBy, Predictor, type Guard } from '../template/predict.js';
import { applyChange, type Change } from '../values/changes.js';
import { NameFormula } from './name-formula.js';
import { isAimedByInstaller, isRare } from './rarity.js';
import { flips, isFlip, LONG_RELEASE, moves, releaseNames, renamings, undoings } from './variations.js';

/** A reference that may part from its Service, or find it, under one change. Only a render can confirm that. */
export interface Suspect {
  render: RenderedChart;
  reference: Reference;
  /** Absent where the reference has none in `render`. */
  service?: Manifest;
  change: Change;
  /** What must go on holding for the reference, and then for its Service, to be rendered. */
  guards: { reference: Guard[]; service: Guard[] };
  /** The formulas foretell it, as opposed to not ruling it out. */
  isForetold: boolean;
  isRare?: boolean;
  /** Whether the formulas give the same names in two installations. */
  isAlikeIn: (a: Predictor, b: Predictor) => boolean;
}

interface ServiceFormulas {
  name: NameFormula;
  namespace?: NameFormula;
  guards: Guard[];
}

const holdsLabel = (text: string, label: string): boolean => new RegExp(`(?<![\\w-])${escapeRegExp(label)}(?![\\w-])`).test(text);
const wordIn = (text: string | undefined): string | undefined => text && /[\w-]+/.exec(text)?.[0];

/** Asks the formulas of one render what other installations would do to its references. */
export class SuspectFinder {
  private readonly predictors = new Map<string, Predictor>();
  private readonly services = new Map<Manifest, ServiceFormulas>();

  constructor(private readonly render: RenderedChart) {}

  suspectsFor(reference: Reference): Suspect[] {
    const { resources } = this.render;
    const service = answerTo(resources, reference);
    const [ours, theirs] = [reference.manifest, service].map(
      (manifest) => manifest && this.render.sourceMap.entryOf(manifest)?.instance,
    );
    // How a dependency dials itself is for its own authors to check.
    if (ours?.isVendored && theirs?.isVendored) return [];
    // A certificate may list more names than there are Services, so only one that is sure to lose a name is worth a render.
    if (reference.host?.isCertificateName)
      return service
        ? this.partings(reference, service).filter(({ isForetold, isRare, change }) => isForetold && !isRare && !isFlip(change))
        : [];
    const { facts } = referenceSubject(installationOf(this.render), reference);
    const isOurs = service ?? (facts.serviceName && !facts.isAnswered && facts.isNamespaceKnown && !facts.service);
    if (!isOurs || facts.isOverridable) return [];
    if (!service) return this.meeting(reference);
    // Whoever switches a part off gives its address, where there is a value for that.
    return this.partings(reference, service).filter(
      ({ change }) => !isFlip(change) || reference.kind !== 'host' || !facts.replacedBy,
    );
  }

  /** At most one naming and one move, and each switch, under which the reference loses its Service. */
  private partings(reference: Reference, service: Manifest): Suspect[] {
    const { render } = this;
    const { sourceMap } = render;
    const dialled = new NameFormula(sourceMap, fieldOfReference(reference));
    const { name, namespace, guards } = this.formulasOf(service);
    const isAlikeIn = (a: Predictor, b: Predictor): boolean =>
      dialled.textIn(a) === dialled.textIn(b) &&
      dialled.keys().every(({ read }) => dialled.textIn(a) !== undefined || a.value(read) === b.value(read)) &&
      name.textIn(a) === name.textIn(b) &&
      a.allows(guards) === b.allows(guards);
    const isAimed = lazy(() => isAimedByInstaller(render, dialled, name));
    const suspect = (change: Change, isForetold: boolean): Suspect => ({
      render,
      reference,
      service,
      change,
      isForetold,
      isAlikeIn,
      isRare: isRare(change, render, reference, name) || isAimed(),
      guards: { reference: dialled.guards, service: guards },
    });
    const firstParting = (changes: Change[], ours: NameFormula, theirs: NameFormula): Suspect[] => {
      const verdicts = changes
        .filter((change) => ours.isWrittenIn(this.predictorFor(change)))
        .map((change) => ({ change, agree: this.agree(ours, theirs, change) }));
      const foretold = verdicts.flatMap(({ change, agree }) => (agree === false ? [suspect(change, true)] : []));
      const doubtful = verdicts.flatMap(({ change, agree }) =>
        agree === undefined && isWorthATry(change, render) ? [suspect(change, false)] : [],
      );
      const ordinary = foretold.find((each) => !each.isRare);
      return ordinary ? [ordinary] : [...doubtful, ...foretold.slice(0, 1)];
    };

    const subcharts = [service, reference.manifest].flatMap((manifest) => sourceMap.entryOf(manifest)?.instance.name ?? []);
    const [chartName, ...otherNames] = releaseNames(render, subcharts);
    const chosenBy = keysTestedBy(name.guardsAround.filter((guard) => !guards.includes(guard)));
    const renamers = unique([
      ...name.keys(),
      ...chosenBy,
      ...dialled.keys().filter(({ path, parent }) => parent?.isChartRoot && /^(?:full)?nameOverride$/.test(lastKey(path))),
    ]);
    const namings = [chartName ?? [], renamings(render, renamers), otherNames].flat();
    // Moving a subchart alone is seldom meant to work.
    const namesNamespace = render.resources.parse(reference.name)?.namespace !== undefined && unique(subcharts).length === 1;
    const placed = reference.namespacePath
      ? new NameFormula(sourceMap, { manifest: reference.manifest, path: reference.namespacePath })
      : dialled;
    const removals = flips(render, keysTestedBy(guards)).filter((change) => {
      if (change.kind === 'value' && isContrived(render.set, dialled.guards, change.path)) return false;
      const predictor = this.predictorFor(change);
      return predictor.allows(guards) === false && predictor.allows(dialled.guards) !== false;
    });
    return [
      ...firstParting(namings, dialled, name),
      ...(namesNamespace && namespace ? firstParting(moves(render, namespace.keys()), placed, namespace) : []),
      ...removals.map((change) => suspect(change, true)),
    ];
  }

  /** The naming under which a reference that has no Service gets one. */
  private meeting(reference: Reference): Suspect[] {
    const { render } = this;
    const dialled = new NameFormula(render.sourceMap, fieldOfReference(reference));
    const all = render.resources.ofKind('Service').map((service) => this.formulasOf(service));
    const namings = [
      ...undoings(render, unique([...all.flatMap(({ name }) => name.keys()), ...dialled.keys()])),
      ...releaseNames(render).slice(0, 2),
    ];
    for (const change of namings) {
      const met = all.find(({ name }) => this.agree(dialled, name, change));
      if (met)
        return [
          {
            render,
            reference,
            change,
            isForetold: true,
            isAlikeIn: () => false,
            guards: { reference: dialled.guards, service: met.guards },
          },
        ];
    }
    return [];
  }

  private agree(ours: NameFormula, theirs: NameFormula, change: Change): boolean | undefined {
    const predictor = this.predictorFor(change);
    const [text, label] = [ours.textIn(predictor), wordIn(theirs.textIn(predictor))];
    // Another line then names the Service, and nothing of the reference has moved.
    if (!theirs.isWrittenIn(predictor) && text !== undefined && text === ours.textIn(this.render.sourceMap.predictor))
      return false;
    return text === undefined || label === undefined ? undefined : holdsLabel(text, label);
  }

  private predictorFor(change: Change): Predictor {
    return remember(this.predictors, JSON.stringify(change), () => new Predictor(applyChange(this.render.set.world, change)));
  }

  private formulasOf(manifest: Manifest): ServiceFormulas {
    const { sourceMap } = this.render;
    const formulaAt = (key: string): NameFormula => new NameFormula(sourceMap, { manifest, path: ['metadata', key] });
    return remember(this.services, manifest, () => ({
      name: formulaAt('name'),
      namespace: getIn(manifest.body, ['metadata', 'namespace']) ? formulaAt('namespace') : undefined,
      guards: sourceMap.locate({ manifest, path: ['kind'] }).strokes[0]?.guards.slice() ?? [],
    }));
  }
}

/** Where the formulas cannot tell, only the commonest changes are worth a render. */
function isWorthATry(change: Change, { analysis }: RenderedChart): boolean {
  if (change.kind === 'release-name') return [analysis.program.root.name, LONG_RELEASE].includes(change.text);
  return change.kind === 'value' && /^(?:fullname|namespace)Override$/.test(lastKey(change.path));
}
