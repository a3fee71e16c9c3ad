import { groupBy, lazy, remember } from '../base/collections.js';
import { unique } from '../base/text.js';
import { dialledPortOf, servicePortFor } from '../cluster/dialled-port.js';
import type { Manifest } from '../cluster/manifest.js';
import { ROLE_WORD } from '../cluster/near-miss.js';
import { destinationOf, isNameToSpare, type Destination, type Reference } from '../cluster/references.js';
import { isService } from '../cluster/resources.js';
import { installationOf, type RenderedChart } from '../domain/rendered-chart.js';
import { isDefaultForAnother, nearestServiceTo } from '../facts/broken-references.js';
import { writtenServices, type WrittenService } from '../sourcemap/hidden-services.js';
import { keysTestedBy } from '../template/predict.js';
import type { Change } from '../values/changes.js';
import { forecastOf, type Forecast } from './forecast.js';
import { asReleaseNames, isNaming, releaseNames, undoings, valueChanges } from './variations.js';

/** A change under which a reference that has no Service may get one. */
export interface Meeting {
  change: Change;
  /** Where the formulas foretell it: the Service, as it is called without the change. */
  service?: Manifest;
}

const lastWordOf = (name: string): string => name.slice(name.lastIndexOf('-') + 1);

/** The names that the Services of one render have in other installations. */
export class ServiceNames {
  private readonly forecast: Forecast;
  private readonly services: Manifest[];
  private readonly byChange = new Map<string, Map<string | undefined, Manifest>>();

  constructor(private readonly render: RenderedChart) {
    this.forecast = forecastOf(render);
    this.services = render.resources.ofKind('Service').filter(isService);
  }

  private readonly byLastWord = lazy(() => groupBy(this.services, ({ name }) => lastWordOf(name)));

  /** The usual release names, the values that were changed from the defaults, and the modes that names depend on. */
  private readonly changes = lazy((): Change[] => {
    const keys = this.services.flatMap((service) => {
      const name = this.forecast.nameOf(service);
      return [
        ...name.keys(),
        ...keysTestedBy(name.guardsAround.filter((guard) => !this.forecast.guardsOf(service).includes(guard))),
      ];
    });
    const modes = valueChanges(this.render, keys, 'name').filter((change) => !isNaming(change));
    return [...releaseNames(this.render).slice(0, 3), ...undoings(this.render, keys), ...modes];
  });

  private under(change: Change): Map<string | undefined, Manifest> {
    return remember(this.byChange, JSON.stringify(change), () => {
      const predictor = this.forecast.under(change);
      return new Map(this.services.map((service) => [this.forecast.nameOf(service).wordIn(predictor), service]));
    });
  }

  /** Whether the word is a Service's name here, or in one of those installations, where the word may change too. */
  isSpelledBy(word: Reference): boolean {
    const { resources, set } = this.render;
    const { name } = word;
    if (resources.services(name).length) return true;
    if (!this.byLastWord().has(lastWordOf(name))) return false;
    if (this.changes().some((change) => this.under(change).has(name))) return true;
    const destination = name.includes(set.world.releaseName) ? destinationOf(resources, word) : undefined;
    return Boolean(destination && this.meetingOf(word, destination)?.service);
  }

  /** A Service of that name that a switch hides, under this release name or the chart's own. */
  hidden(name: string): WrittenService | undefined {
    const { program, predictor } = this.render.sourceMap;
    const ownName = asReleaseNames(this.render, name.includes(program.root.name) ? [program.root.name] : []);
    return [predictor, ...ownName.map((change) => this.forecast.under(change))]
      .map((each) => writtenServices(program, each).get(name))
      .find((service) => service?.unmet.length);
  }

  meetingOf(reference: Reference, destination: Destination): Meeting | undefined {
    const meeting = this.firstMeeting(reference, destination);
    if (!reference.host?.isCertificateName) return meeting;
    // A certificate may list the names of every mode, and a bare word may be an identity.
    const isStale = meeting?.change.kind === 'release-name' && destination.namesNamespace;
    return isStale && meeting.service && !isNameToSpare(this.render.resources, reference, meeting.service) ? meeting : undefined;
  }

  private firstMeeting(reference: Reference, destination: Destination): Meeting | undefined {
    const { render, forecast } = this;
    if (!this.mayMeet(destination.service) || isDefaultForAnother(installationOf(render), reference)) return undefined;
    const dialled = forecast.reference(reference);
    const labelsUnder = (change: Change): string[] => {
      const text = dialled.textIn(forecast.under(change));
      const labels = text?.toLowerCase().match(/[a-z0-9-]+/g) ?? [];
      const at = dialled
        .textIn(render.sourceMap.predictor)
        ?.toLowerCase()
        .match(/[a-z0-9-]+/g)
        ?.lastIndexOf(destination.service);
      return text === undefined ? [destination.service] : [labels[at ?? -1] ?? destination.service];
    };
    for (const change of [
      ...this.changes(),
      ...undoings(
        render,
        dialled.keys().filter(({ path }) => /name/i.test(String(path.at(-1)))),
      ),
    ]) {
      const service = labelsUnder(change).flatMap((label) => this.under(change).get(label) ?? [])[0];
      const isPlain =
        change.kind === 'release-name' && !destination.service.includes('-') && change.text !== render.analysis.program.root.name;
      if (service && !isPlain && dialled.isWrittenIn(forecast.under(change))) return { change, service };
    }
    return this.fromLiteral(reference, destination) ?? this.unforetold(reference, destination);
  }

  /** It spares tracing each outside host of a long list. */
  private mayMeet(name: string): boolean {
    const { set, analysis } = this.render;
    const mayBeRenamed = set.layers.length > 0 || set.changes.length > 0 || name.includes(set.world.releaseName);
    if (analysis.settings.exhaustive || mayBeRenamed || name.includes(analysis.program.root.name)) return true;
    return (
      this.byLastWord().has(lastWordOf(name)) ||
      this.changes().some((change) => [name, undefined].some((each) => this.under(change).has(each)))
    );
  }

  /** The release name that the start of a fixed name would have to be. */
  private fromLiteral(reference: Reference, { service: name, namespace }: Destination): Meeting | undefined {
    const { render, forecast } = this;
    const { root } = render.analysis.program;
    const words = name.split('-');
    if (name.includes(render.set.world.releaseName)) return undefined;
    for (const service of this.byLastWord().get(lastWordOf(name)) ?? []) {
      const owner = render.sourceMap.entryOf(service)?.instance.name ?? root.name;
      const ownWords = unique([root.name, owner].flatMap((chart) => chart.split('-')));
      const fitsPort = !dialledPortOf(reference) || Boolean(servicePortFor(render.resources, reference, service));
      for (let length = 1; length < words.length; length++) {
        // Any `x-server` would be ours under the release name x, so something besides must point to this chart.
        const isTelling =
          namespace === service.namespace && fitsPort && !words.slice(length).every((word) => ROLE_WORD.test(word));
        if (!isTelling && !words.some((word) => ownWords.includes(word) && !ROLE_WORD.test(word))) continue;
        const [change] = asReleaseNames(render, [words.slice(0, length).join('-')]);
        if (change && forecast.nameOf(service).wordIn(forecast.under(change)) === name) return { change, service };
      }
    }
    return undefined;
  }

  /** Where the formulas cannot follow a name that may be ours, only a render under the chart's name can tell. */
  private unforetold(reference: Reference, { service: name }: Destination): Meeting | undefined {
    const { render, forecast } = this;
    const [change] = releaseNames(render);
    if (!change) return undefined;
    const isUnknown =
      forecast.reference(reference).textIn(forecast.under(change)) === undefined || this.under(change).has(undefined);
    const mayBeOurs = name.includes(render.analysis.program.root.name) || nearestServiceTo(render.resources, reference);
    return (isUnknown && mayBeOurs) || render.analysis.settings.exhaustive ? { change } : undefined;
  }
}

const known = new WeakMap<RenderedChart, ServiceNames>();

export const serviceNamesOf = (render: RenderedChart): ServiceNames => remember(known, render, () => new ServiceNames(render));
