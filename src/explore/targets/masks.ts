import { lazy, remember } from '../../base/collections.js';
import { asMap, getIn } from '../../base/json.js';
import type { Entry } from '../../chart/program.js';
import type { Manifest } from '../../cluster/manifest.js';
import type { Pod } from '../../cluster/pod-specs.js';
import type { Resources } from '../../cluster/resources.js';
import { selectsPod } from '../../cluster/selectors.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import type { Expr } from '../../template/expression.js';
import { allOf, type Guard, type Predictor } from '../../template/predict.js';
import { textFinder, type RouteFinder } from '../../template/routes.js';
import type { KeptConditions, Target } from '../target.js';
import { hasEgressPolicy, hostNetworkSwitch } from './patterns.js';

const DNS_SETTING = /\bdns(?:Policy|Config)\b/;
const HOST_NETWORK = /\bhostNetwork\b/;
const SERVICE_NAME = /\.svc\b/;
const POD_SPEC = /^\s*containers:/m;
const HEADLESS = /clusterIP:\s*"?None/;
const CERTIFICATE_SOURCE = /inject-ca-from|caBundle:/;
/** A port that may be DNS, or a rule that may have no ports. */
const MAY_ALLOW_DNS = /port"?:\s*"?(?:53|5353|dns)|- \{\}|- to:(?![^]*ports:)/;

/** For each kind of target, the text elsewhere in the chart whose coming or going would hide its fault. */
export class Masks {
  private readonly finders = new Map<RegExp, RouteFinder>();
  private readonly known = new Map<RegExp, Map<Entry, Expr[]>>();

  private readonly hasPolicies = lazy(() => this.entries.some(hasEgressPolicy));

  constructor(private readonly entries: Entry[]) {}

  /** Another DNS setting may mend the pod's. Where a policy could block the pod, the host's network would exempt it. */
  ofPod(entry: Entry): KeptConditions {
    return (alone) => [
      ...asIs(alone, this.conditions(DNS_SETTING, [entry])),
      ...(this.hasPolicies() ? off(asIs(alone, this.conditions(HOST_NETWORK, [entry]))) : []),
    ];
  }

  /** Its fault is at its worst while the pod looks up a Service. */
  ofHostNetwork(entry: Entry): KeptConditions {
    return (alone) => [
      ...asIs(alone, this.conditions(DNS_SETTING, [entry])),
      ...on(asIs(alone, this.conditions(SERVICE_NAME, [entry]))).slice(0, 1),
    ];
  }

  /** Policies add up, and bind only pods that are there and off the host's network. */
  ofEgress(entry: Entry): Pick<Target, 'keeps' | 'keepsIf'> {
    return {
      keeps: (alone) => off(asIs(alone, this.conditions(MAY_ALLOW_DNS, [entry]))),
      keepsIf: {
        showsIn: ({ resources }) =>
          resources.ofKind('NetworkPolicy').some((policy) => policy.source === entry.name && !bindsAlone(resources, policy)),
        keeps: (alone) => [
          ...off(asIs(alone, [...this.conditions(MAY_ALLOW_DNS), ...this.conditions(HOST_NETWORK)])),
          ...on(asIs(alone, this.conditions(POD_SPEC))),
        ],
        needs: (renders) => guardsOfBoundPod(entry, renders),
      },
    };
  }

  /** One that brings no headless Service along must not get one from another switch. */
  ofStatefulSet(base: Predictor): KeptConditions {
    return (alone) => {
      const headless = this.conditions(HEADLESS);
      return headless.some((test) => alone.truth(test) && !base.truth(test)) ? [] : off(asIs(alone, headless));
    };
  }

  ofWebhook(entry: Entry): KeptConditions {
    return (alone) => asIs(alone, this.conditions(CERTIFICATE_SOURCE, [entry]));
  }

  /** One condition for each way by which such text gets into the output. */
  private conditions(pattern: RegExp, entries = this.entries): Expr[] {
    const finder = remember(this.finders, pattern, () => textFinder(pattern));
    const byEntry = remember(this.known, pattern, () => new Map<Entry, Expr[]>());
    return entries.flatMap((entry) =>
      remember(byEntry, entry, () =>
        finder
          .from(entry.output)
          .map((route) => allOf([...route.guards, ...(pattern === HOST_NETWORK ? hostNetworkSwitch(route) : [])]))
          .filter(({ kind }) => kind !== 'constant'),
      ),
    );
  }
}

const selects = ({ body }: Manifest, pod: Pod): boolean => selectsPod(asMap(getIn(body, ['spec', 'podSelector'])), pod);

/** What renders a pod that the template's policy selects. That may take a switch which the policy does not ask for. */
function guardsOfBoundPod(entry: Entry, renders: RenderedChart[]): Guard[] {
  const policies = renders.flatMap(({ resources }) =>
    resources.ofKind('NetworkPolicy').filter(({ source }) => source === entry.name),
  );
  for (const { resources, sourceMap } of renders) {
    const pod = resources.pods.find((each) => policies.some((policy) => selects(policy, each)));
    if (pod) return sourceMap.locate({ manifest: pod.manifest, path: ['kind'] }).guards;
  }
  return [];
}

/** Whether some pod's egress is up to this policy's template and no other. */
function bindsAlone(resources: Resources, policy: Manifest): boolean {
  const others = resources
    .ofKind('NetworkPolicy')
    .filter(({ source, body }) => source !== policy.source && getIn(body, ['spec', 'egress']));
  return resources.pods.some(
    (pod) => pod.spec.hostNetwork !== true && selects(policy, pod) && !others.some((other) => selects(other, pod)),
  );
}

function asIs(predictor: Predictor, tests: Expr[]): Guard[] {
  return tests.flatMap((test) => {
    const holds = predictor.truth(test);
    return holds === undefined ? [] : [{ test, holds }];
  });
}

const on = (guards: Guard[]): Guard[] => guards.filter(({ holds }) => holds);
const off = (guards: Guard[]): Guard[] => guards.filter(({ holds }) => !holds);
