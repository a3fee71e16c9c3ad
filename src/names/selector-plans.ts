import { uniqueBy } from '../base/collections.js';
import { asList, asMap, getIn, type Path } from '../base/json.js';
import { unique } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import { lastingContainersOf, servicePortsOf } from '../cluster/ports.js';
import { isHeadless } from '../cluster/resolve.js';
import { isService } from '../cluster/resources.js';
import { selectorOf } from '../cluster/selectors.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { isNameOverride } from '../sourcemap/host-values.js';
import { keysTestedBy, type Guard } from '../template/predict.js';
import { EACH } from '../template/value-key.js';
import type { Change } from '../values/changes.js';
import { forecastOf, type Forecast } from './forecast.js';
import type { NameFormula } from './name-formula.js';
import type { Plan } from './plans.js';
import { releaseNames, valueChanges, type Aspect } from './variations.js';

/** A field of a Service and one of its workload that must say the same. One that is not written follows the release. */
interface Link {
  aspect: Aspect;
  ofService?: NameFormula;
  ofPod?: NameFormula;
}

function portNamePath(pod: Pod, name: string): Path | undefined {
  return lastingContainersOf(pod).flatMap(({ path, container }) =>
    asList(container.ports).flatMap((port, index) => (asMap(port).name === name ? [[...path, 'ports', index, 'name']] : [])),
  )[0];
}

function linksOf(forecast: Forecast, service: Manifest, pod: Pod): Link[] {
  const link = (inService: Path, inPod: Path | undefined): Link[] =>
    inPod && getIn(pod.manifest.body, inPod) !== undefined
      ? [{ aspect: 'name', ofService: forecast.field(service, inService), ofPod: forecast.field(pod.manifest, inPod) }]
      : [];
  const labels = [...pod.path.slice(0, -1), 'metadata', 'labels'];
  return [
    ...Object.keys(selectorOf(service) ?? {}).flatMap((key) => link(['spec', 'selector', key], [...labels, key])),
    ...(isHeadless(service) ? [] : servicePortsOf(service)).flatMap(({ path, targetPort }) =>
      typeof targetPort === 'string' ? link([...path, 'targetPort'], portNamePath(pod, targetPort)) : [],
    ),
    { aspect: 'namespace', ofService: forecast.namespaceOf(service), ofPod: forecast.namespaceOf(pod.manifest) },
  ];
}

const onlyInOne = <T>(a: T[], b: T[]): T[] => [
  ...a.filter((each) => !b.includes(each)),
  ...b.filter((each) => !a.includes(each)),
];

/** The changes under which the two fields are not known to stay alike. `kept` is what renders the two resources. */
function doubtedChanges(forecast: Forecast, { aspect, ofService, ofPod }: Link, kept: Guard[]): Change[] {
  const { render } = forecast;
  const [ours, theirs] = [ofService?.keys() ?? [], ofPod?.keys() ?? []];
  const ofResources = keysTestedBy(kept);
  const testedBy = (formula?: NameFormula): typeof ours => keysTestedBy(formula?.guardsAround ?? []);
  const apart = [...onlyInOne(ours, theirs), ...onlyInOne(testedBy(ofService), testedBy(ofPod))].filter(
    // A value for the targetPort alone, or in a list of Services, is the installer's way to aim it.
    (key) =>
      !ofResources.includes(key) &&
      !(ours.includes(key) && key.path.some((step) => step === EACH || /target/i.test(String(step)))),
  );
  const textIn = (formula: NameFormula | undefined, change: Change): string | undefined =>
    formula ? (formula.wordIn(forecast.under(change)) ?? formula.textIn(forecast.under(change))) : render.set.world.namespace;
  const predicted = (change: Change): 'alike' | 'apart' | undefined => {
    if (!ofService?.isWrittenIn(forecast.under(change)) && ofService) return 'alike';
    if (ofPod && !ofPod.isWrittenIn(forecast.under(change))) return 'apart';
    const [a, b] = [ofService, ofPod].map((formula) => textIn(formula, change));
    return a === undefined || b === undefined ? undefined : a === b ? 'alike' : 'apart';
  };
  const shared = ours.filter((key) => theirs.includes(key));
  return [
    ...valueChanges(render, apart, aspect).filter((change) => predicted(change) !== 'alike'),
    ...[
      ...valueChanges(
        render,
        shared.filter(({ path }) => aspect === 'namespace' || isNameOverride(path)),
        aspect,
      ),
      ...(aspect === 'name' ? releaseNames(render) : []),
    ].filter((change) => predicted(change) === 'apart'),
  ];
}

/** The installations in which a Service may lose the pods, or the named port, that it has in a render. */
export function selectorPlans(renders: RenderedChart[]): Plan[] {
  const pairs = renders.flatMap((render) => {
    const { resources, sourceMap } = render;
    const isVendored = (manifest: Manifest): boolean => Boolean(sourceMap.entryOf(manifest)?.instance.isVendored);
    return resources.manifests
      .filter((manifest) => isService(manifest) && !isVendored(manifest))
      .flatMap((service) =>
        resources
          .podsBehind(service)
          .slice(0, 1)
          .map((pod) => ({ render, service, pod })),
      );
  });
  const distinct = uniqueBy(pairs, ({ service, pod }) => {
    const targets = servicePortsOf(service).map(({ targetPort }) => (typeof targetPort === 'string' ? targetPort : ''));
    return [service.source, pod.manifest.source, Object.keys(selectorOf(service) ?? {}), unique(targets)].join('\n');
  });
  return distinct.flatMap(({ render, service, pod }) => {
    const forecast = forecastOf(render);
    const guards = [...forecast.guardsOf(service), ...forecast.guardsOf(pod.manifest)];
    const changes = linksOf(forecast, service, pod).flatMap((link) => doubtedChanges(forecast, link, guards));
    return uniqueBy(changes, (change) => JSON.stringify(change)).map((change) => ({
      control: render,
      changes: [change],
      guards,
    }));
  });
}
