import { remember } from '../base/collections.js';
import { lastKey } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { escapeRegExp } from '../base/text.js';
import type { Entry, Program } from '../chart/program.js';
import { stringsByKey } from '../domain/literal-routes.js';
import { explores, type Rule } from '../rules/rule.js';
import { call, constant, constantText, type Expr } from '../template/expression.js';
import { miscountedFormat } from '../template/miscounted.js';
import type { Guard } from '../template/predict.js';
import { RouteFinder, type Route } from '../template/routes.js';
import { toTargets, type Target } from './target.js';

const HOST_NETWORK = /(?:^|[\s{,"])hostNetwork"?:[ \t]*(?:(true|True|yes|on)\b|$)|^hostNetwork$/;

const anyOf = (patterns: string[]): RegExp => new RegExp(patterns.map((pattern) => `(?:${pattern})`).join('|') || '(?!)', 'm');

/** The text, in a template or a default, that some rule is about. */
export function textTargets(program: Program, entries: Entry[], rules: Rule[]): Target[] {
  const wishes = rules.flatMap(({ explore }) => explore ?? []);
  const kinds = wishes.flatMap((wish) => wish.kinds ?? []).map((kind) => String.raw`^kind:\s*["']?${escapeRegExp(kind)}\b`);
  const wanted = anyOf([...kinds, ...wishes.flatMap(({ text }) => text ?? [])]);
  const byKey = wishes
    .flatMap(({ values = {} }) => Object.entries(values))
    .map(([key, pattern]) => ({ key, pattern: anyOf([pattern]) }));
  const inValues = stringsByKey(
    program.keys,
    program.defaults,
    (text, path) => wanted.test(text) || byKey.some(({ key, pattern }) => key === lastKey(path) && pattern.test(text)),
  );
  const [wantsPrintf, wantsHostNetwork] = [explores(rules, 'printf'), explores(rules, 'host-network')];
  const matched = new Map<string, string | undefined>();
  const matchOf = (expr: Expr): string | undefined => {
    if (expr.kind === 'value') return inValues.get(expr.key)?.map(({ text }) => wanted.exec(text)?.[0] ?? text)[0];
    if (wantsPrintf && miscountedFormat(expr)) return 'printf';
    const text = constantText(expr);
    if (!text || expr.kind !== 'constant' || !expr.site) return undefined;
    return remember(matched, text, () => (wantsHostNetwork && HOST_NETWORK.test(text) ? 'hostNetwork' : wanted.exec(text)?.[0]));
  };
  const finder = new RouteFinder((expr) => matchOf(expr) !== undefined, 'emitted');
  return entries.flatMap((entry) => {
    if (isCrd(entry) && !anyOf(kinds).test(textOf(entry.file))) return [];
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
