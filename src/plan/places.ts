import { groupBy, remember } from '../base/collections.js';
import { formatPath, getIn, lastKey, type Path } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { positionAt } from '../base/text.js';
import type { Literal } from '../chart/markers.js';
import type { Entry, Program } from '../chart/program.js';
import { call, constant, constantText, valueAt, type Expr } from '../template/expression.js';
import type { Guard } from '../template/predict.js';
import { RouteFinder, type Route } from '../template/routes.js';
import { ownDomainValues } from './domain-values.js';
import { stringsByKey, type Way } from './literal-routes.js';
import type { Survey } from './survey.js';

/** Something in a chart that a rule would want to see rendered. */
export interface Place {
  label: string;
  /** Its marker tells whether it was reached; for other places, a prediction does. */
  literal?: Literal;
  ways: Way[];
  /** Made-up values would stand for the user's own here, and could hide the fault. */
  takesOnlySwitches?: boolean;
}

export const OTHER_NAMESPACE = 'otherns';
export const isNamespaceOverride = (key: string): boolean => /^(?:namespaceOverride|forceNamespace)$/.test(key);

const HOST_NETWORK = /(?:^|[\s{,"])hostNetwork"?:[ \t]*(?:(true|True|yes|on)\b|$)|^hostNetwork$/;
const ALLOWS_DNS = /- \{\}|port:\s*"?53"?\s*(?:protocol:\s*UDP|$)|protocol:\s*UDP\s*port:\s*"?53\b/;
const OF_INTEREST = new RegExp(
  [
    String.raw`^\s*hostAliases:\s*- |^\s*- ip:|^\s*nfs:\s*server:|^\s*hostname:[ \t]*"?[\w-]+\.`,
    String.raw`^\s*(?:hostnameOverride|setHostnameAsFQDN|subdomain):[ \t]*\S`,
    String.raw`^\s*dnsPolicy:[ \t]*"?(?!(?:ClusterFirst|ClusterFirstWithHostNet)\b)\w`,
    String.raw`^\s*(?:resolver|nameserver|resolvers)[ \t]`,
    String.raw`^kind:\s*(?:(?:Validating|Mutating)WebhookConfiguration|APIService)`,
    String.raw`inject-ca-from|node\.cloudprovider\.kubernetes\.io/uninitialized|kubelet-preferred-address-types|type:\s*ExternalIP`,
    String.raw`(?<!kubernetes)\.default\.svc\b|\.svc\.svc\b`,
  ].join('|'),
  'm',
);
const MENTIONS = /host[nNA]|ip:|nfs:|[eE]gress|subdomain|FQDN|dnsPolicy|resolver|nameserver|Webhook|APIService|inject-ca|uninitialized|address-types|ExternalIP|\.svc|port|to:/;

/** The places of a chart other than its literals. What a packaged dependency does beyond the domain is its author's to explore. */
export function findPlaces(survey: Survey): Place[] {
  const { program } = survey;
  const entries = [...program.entries.values()].filter(({ isNotes, instance }) => !isNotes && instance.chart.origin !== 'packaged');
  return [...textPlaces(program, entries), ...entries.flatMap(egressPlaces), ...domainValuePlaces(survey), ...namespacePlaces(program, entries)];
}

function labelOf(expr: Expr, what: string): string {
  if (expr.kind === 'value') return `${what} in the value ${formatPath(expr.key.path)}`;
  const site = expr.kind === 'constant' ? expr.site : undefined;
  if (!site?.source.file) return what;
  const offset = site.start + Math.max(constantText(expr)?.indexOf(what) ?? 0, 0);
  return `${what} at ${site.source.file}:${positionAt(site.source.text, offset).line}`;
}

function toPlaces(entry: Entry, routes: Route[], name: (target: Expr) => string): Place[] {
  return [...groupBy(routes, ({ target }) => target)].map(([target, group]) => ({ label: labelOf(target, name(target)), ways: group.map(({ guards }) => ({ entry, guards })) }));
}

function textPlaces(program: Program, entries: Entry[]): Place[] {
  const isAlias = (text: string, path: Path): boolean => lastKey(path) === 'hostnames' && /\.svc\b|^kubernetes\b/.test(text);
  const isOfInterest = (text: string, path: Path): boolean => isAlias(text, path) || (MENTIONS.test(text) && OF_INTEREST.test(text));
  const inValues = stringsByKey(program.keys, program.defaults, isOfInterest);
  const matched = new Map<Expr, string | undefined>();
  const matchOf = (expr: Expr): string | undefined => {
    if (expr.kind === 'value') return inValues.get(expr.key)?.map(({ text }) => OF_INTEREST.exec(text)?.[0] ?? text)[0];
    const text = constantText(expr);
    if (!text || expr.kind !== 'constant' || !expr.site || !MENTIONS.test(text)) return undefined;
    return remember(matched, expr, () => (HOST_NETWORK.test(text) ? 'hostNetwork' : OF_INTEREST.exec(text)?.[0]));
  };
  const finder = new RouteFinder((expr) => matchOf(expr) !== undefined, 'emitted');
  return entries.flatMap((entry) => {
    if (isCrd(entry)) return [];
    const routes = finder.from(entry.output).map((route) => ({ ...route, guards: [...route.guards, ...hostNetworkSwitch(route)] }));
    return toPlaces(entry, routes, (target) => matchOf(target)?.trim().split(/\s/)[0] ?? '');
  });
}

const isCrd = ({ file }: Entry): boolean => /^kind:\s*"?(?:CustomResourceDefinition|PodSecurityPolicy)/m.test(textOf(file)) && !/^kind:\s*"?(?:Deployment|DaemonSet|StatefulSet)/m.test(textOf(file));

/** In `hostNetwork: {{ value }}`, the value is one more condition. */
function hostNetworkSwitch({ target, following: [next] }: Route): Guard[] {
  if (!next || !/hostNetwork"?:[ \t]*$/.test(constantText(target) ?? '')) return [];
  return [{ test: call('contains', constant('true'), next), holds: true }];
}

/** Each arm of an egress section, unless it always comes with a rule for DNS. */
function egressPlaces(entry: Entry): Place[] {
  const text = textOf(entry.file);
  if (!/^kind:\s*"?NetworkPolicy/m.test(text) || !/egress/i.test(text)) return [];
  const isInEgress = (expr: Expr): boolean => {
    const written = constantText(expr) ?? '';
    if (/^\s*(?:egress:|- "?Egress)/m.test(written)) return true;
    const site = expr.kind === 'constant' ? expr.site : undefined;
    if (!site || /^\s*ingress:/m.test(written) || !/ports?:|to:|- \{\}/.test(written)) return false;
    const before = site.source.text.slice(0, site.start);
    return before.lastIndexOf('egress:') > Math.max(before.lastIndexOf('ingress:'), before.lastIndexOf('\n---'));
  };
  const routes = new RouteFinder(isInEgress, 'emitted').from(entry.output);
  const dnsRoutes = routes.filter(({ target }) => ALLOWS_DNS.test(constantText(target) ?? ''));
  const implies = (guards: Guard[], others: Guard[]): boolean => others.every((other) => guards.some(({ test, holds }) => test === other.test && holds === other.holds));
  // Where both arms of a choice allow DNS, so does the choice.
  const bothArms = dnsRoutes.flatMap(({ guards }) => {
    const last = guards.at(-1);
    const otherArm = last ? [...guards.slice(0, -1), { ...last, holds: !last.holds }] : [];
    return last && dnsRoutes.some((other) => implies(otherArm, other.guards)) ? [guards.slice(0, -1)] : [];
  });
  const safe = [...dnsRoutes.map(({ guards }) => guards), ...bothArms];
  const places = toPlaces(entry, routes.filter(({ guards }) => !safe.some((others) => implies(guards, others))), () => 'egress');
  return places.map((place) => ({ ...place, takesOnlySwitches: true }));
}

/** A subchart's own key, to see whether it keeps the default; and a key that nothing declares, to see whether a name is cut short. */
function domainValuePlaces({ program, domains }: Survey): Place[] {
  const hasOwn = ownDomainValues(domains, program.root).length > 0;
  const wanted = domains.values.filter((value) => (value.owner === program.root ? !value.isDeclared && !value.hasFallback && !program.keys.at(value.path).uses.has('tested') : hasOwn && value.isDeclared));
  const byExpr = new Map(wanted.map((value) => [valueAt(program.keys.at(value.path)), { label: `the value ${value.key}`, ways: [] as Way[] }]));
  const finder = new RouteFinder((expr) => byExpr.has(expr), 'emitted');
  for (const entry of wanted.length ? program.entries.values() : []) {
    for (const { target, guards } of entry.isNotes ? [] : finder.from(entry.output)) {
      byExpr.get(target)?.ways.push({ entry, guards: guards.filter(({ test }) => test !== target) });
    }
  }
  return [...byExpr.values()].filter(({ ways }) => ways.length);
}

/** Whether some Service or name may stay in the release's namespace even when the override is set. */
function mayIgnoreOverride({ loaded }: Program): boolean {
  return [...loaded.top.files].some(([inside, file]) => {
    const text = /^(?:templates\/(?!NOTES)|values\.yaml$|files\/)/.test(inside) ? textOf(file) : '';
    const isService = /^kind:\s*"?Service\b/m.test(text);
    const placesServices = isService || /^kind:\s*"?(?:APIService|\w+WebhookConfiguration)/m.test(text);
    const matters = (line: string): boolean => inside.endsWith('.tpl') || /\.svc|:=/.test(line) || (placesServices && line.includes('namespace:'));
    const lines = text.includes('Release.Namespace') ? text.split('\n').filter((line) => line.includes('Release.Namespace') && !/namespaceOverride|forceNamespace/.test(line)) : [];
    return (isService && !/^\s+namespace:/m.test(text)) || lines.some(matters);
  });
}

/** Under an override, a name that is built on the release's namespace may miss its Service. */
function namespacePlaces(program: Program, entries: Entry[]): Place[] {
  const own = entries.filter(({ instance }) => instance === program.root);
  const overrides = [program.keys, program.keys.child('global')].flatMap(({ children }) => [...children.values()]).filter(({ path, uses }) => isNamespaceOverride(lastKey(path)) && uses.size);
  const key = overrides.find(({ path }) => getIn(program.defaults, path) !== undefined);
  if (!key || !mayIgnoreOverride(program)) return [];
  const isSet = { test: call('eq', valueAt(key), constant(OTHER_NAMESPACE)), holds: true };
  const label = `the value ${formatPath(key.path)}`;
  const finder = new RouteFinder((expr) => /\.svc\b|^\s*service:\s*(?:name|namespace):/m.test(constantText(expr) ?? ''), 'emitted');
  const ways = own.flatMap((entry) => finder.from(entry.output).map(({ guards }) => ({ entry, guards: [...guards, isSet] })));
  return ways.length ? [{ label, ways }] : [];
}
