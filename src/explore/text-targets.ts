import { remember } from '../base/collections.js';
import { lastKey, type Path } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import type { Entry, Program } from '../chart/program.js';
import { call, constant, constantText, type Expr } from '../template/expression.js';
import { miscountedFormat } from '../template/miscounted.js';
import type { Guard } from '../template/predict.js';
import { RouteFinder, type Route } from '../template/routes.js';
import { stringsByKey } from '../domain/literal-routes.js';
import { toTargets, type Target } from './target.js';

const HOST_NETWORK = /(?:^|[\s{,"])hostNetwork"?:[ \t]*(?:(true|True|yes|on)\b|$)|^hostNetwork$/;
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
/** A quick test that most text fails. */
const MENTIONS =
  /host[nNA]|ip:|nfs:|subdomain|FQDN|dnsPolicy|resolver|nameserver|Webhook|APIService|inject-ca|uninitialized|address-types|ExternalIP|\.svc/;

/** The text, in a template or a default, that some rule is about. */
export function textTargets(program: Program, entries: Entry[]): Target[] {
  const isAlias = (text: string, path: Path): boolean => lastKey(path) === 'hostnames' && /\.svc\b|^kubernetes\b/.test(text);
  const isOfInterest = (text: string, path: Path): boolean =>
    isAlias(text, path) || (MENTIONS.test(text) && OF_INTEREST.test(text));
  const inValues = stringsByKey(program.keys, program.defaults, isOfInterest);
  const matched = new Map<Expr, string | undefined>();
  const matchOf = (expr: Expr): string | undefined => {
    if (expr.kind === 'value') return inValues.get(expr.key)?.map(({ text }) => OF_INTEREST.exec(text)?.[0] ?? text)[0];
    if (miscountedFormat(expr)) return 'printf';
    const text = constantText(expr);
    if (!text || expr.kind !== 'constant' || !expr.site || !MENTIONS.test(text)) return undefined;
    return remember(matched, expr, () => (HOST_NETWORK.test(text) ? 'hostNetwork' : OF_INTEREST.exec(text)?.[0]));
  };
  const finder = new RouteFinder((expr) => matchOf(expr) !== undefined, 'emitted');
  return entries.flatMap((entry) => {
    if (isCrd(entry)) return [];
    const routes = finder
      .from(entry.output)
      .map((route) => ({ ...route, guards: [...route.guards, ...hostNetworkSwitch(route)] }));
    return toTargets(entry, routes, (target) => matchOf(target)?.trim().split(/\s/)[0] ?? '');
  });
}

const isCrd = ({ file }: Entry): boolean =>
  /^kind:\s*"?(?:CustomResourceDefinition|PodSecurityPolicy)/m.test(textOf(file)) &&
  !/^kind:\s*"?(?:Deployment|DaemonSet|StatefulSet)/m.test(textOf(file));

/** In `hostNetwork: {{ value }}`, the value is one more condition. */
function hostNetworkSwitch({ target, following: [next] }: Route): Guard[] {
  if (!next || !/hostNetwork"?:[ \t]*$/.test(constantText(target) ?? '')) return [];
  return [{ test: call('contains', constant('true'), next), holds: true }];
}
