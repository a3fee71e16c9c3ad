import { remember } from '../base/collections.js';
import { formatPath, getIn, lastKey, type Path } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import type { Entry, Program } from '../chart/program.js';
import { leavesByKey, stringsByKey } from '../domain/literal-routes.js';
import { explores, type Rule } from '../rules/rule.js';
import { call, constant, constantText, valueAt, type Expr } from '../template/expression.js';
import { miscountedFormat } from '../template/miscounted.js';
import { Predictor, type World } from '../template/predict.js';
import { RouteFinder, type Route } from '../template/routes.js';
import type { Masks } from './masks.js';
import { toTargets, type Description, type Target } from './target.js';
import { anyOf, HOST_NETWORK, hostNetworkSwitch, kindLine, WORKLOAD_KINDS } from './text-patterns.js';

/** One kind of text that some rule is about. */
interface Search {
  /** In the text of a template. */
  pattern?: RegExp;
  /** For any other expression. */
  matches?: (expr: Expr) => boolean;
  skips?: (entry: Entry) => boolean;
  targetsOf: (entry: Entry, routes: Route[]) => Target[];
}

export interface SearchContext {
  program: Program;
  /** That of the defaults. */
  world: World;
  masks: Masks;
  hasPolicies: boolean;
}

/** The text, in a template or a default, that the rules are about. All searches share one walk of the formulas. */
export function textTargets(context: SearchContext, entries: Entry[], rules: Rule[]): Target[] {
  const judges = (subject: Rule['subject']): boolean => rules.some((rule) => rule.subject === subject);
  const searches = [
    ...(explores(rules, 'host-network') ? [hostNetworkSearch(context), dumpedSwitchSearch(context)] : []),
    ...[...new Set(rules.map(({ subject }) => subject))].flatMap((subject) => wishSearch(context, subject, rules) ?? []),
    ...(explores(rules, 'printf') ? [PRINTF_SEARCH] : []),
    ...(judges('pod') ? [podSearch(context)] : []),
    ...(judges('statefulset') ? [statefulSetSearch(context)] : []),
  ];
  const byText = new Map<string, Search[]>();
  const computed = searches.filter(({ matches }) => matches);
  const searchesAt = (expr: Expr): Search[] => {
    if (expr.kind !== 'constant') return computed.filter(({ matches }) => matches?.(expr));
    const text = expr.site && constantText(expr);
    // A bundled CRD names every field of a pod, and is none.
    if (!text || expr.site?.source.file?.includes('/crds/')) return [];
    return remember(byText, text, () => searches.filter(({ pattern }) => pattern?.test(text)));
  };
  const finder = new RouteFinder(
    (expr) => (expr.kind === 'constant' ? searchesAt(expr).length > 0 : computed.some(({ matches }) => matches?.(expr))),
    'emitted',
  );
  return entries.flatMap((entry) => {
    const routes = finder.from(entry.output);
    return searches.flatMap((search) => {
      const found = routes.filter(({ target }) => searchesAt(target).includes(search));
      return found.length && !search.skips?.(entry) ? search.targetsOf(entry, found) : [];
    });
  });
}

const withMasks = (targets: Target[], steady: Target['steady']): Target[] => targets.map((target) => ({ ...target, steady }));

const asWhole = (targets: Target[]): Target[] => targets.map((target) => ({ ...target, isWhole: true }));

/** The match, up to the end of its last word. */
function wordsOf(pattern: RegExp, text = ''): string {
  const match = pattern.exec(text);
  if (!match) return text;
  const rest = /\w$/.test(match[0]) ? /^\w*/.exec(text.slice(match.index + match[0].length))?.[0] : '';
  return (match[0] + rest).trim();
}

const describeMatch =
  (pattern: RegExp, what?: string) =>
  (expr: Expr): Description => {
    const words = wordsOf(pattern, constantText(expr));
    return { what: what ?? words.replace(/^(?:- |kind:\W*)/, '').split(/[\s:]/)[0] ?? '', written: words, words };
  };

/** The kinds that a template file names itself. A computed one is empty. */
const kindsIn = ({ file }: Entry): string[] =>
  [...textOf(file).matchAll(/^kind:[ \t]*["']?(\w*)/gm)].map(([, kind = '']) => kind);

/** These spell out the fields of a pod and are none. */
function onlyDescribesPods(entry: Entry): boolean {
  const kinds = kindsIn(entry);
  const describes = (kind: string): boolean =>
    /^(?:CustomResourceDefinition|PodSecurityPolicy|SecurityContextConstraints)$/.test(kind);
  return kinds.some(describes) && kinds.every((kind) => describes(kind) || /Role|ServiceAccount/.test(kind));
}

function holdsNoPod(entry: Entry): boolean {
  const kinds = kindsIn(entry);
  if (!kinds.length || kinds.some((kind) => !kind || WORKLOAD_KINDS.includes(kind))) return false;
  const isData = kinds.every((kind) => /^(?:ConfigMap|Secret|CustomResourceDefinition|(?:Cluster)?Policy)$/.test(kind));
  return isData || !/^\s+(?:pod)?(?:template|podSpec):/im.test(textOf(entry.file));
}

/** A dependency's pods are its author's to explore, short of a DNS setting in them. */
const holdsNoOwnPod = (entry: Entry): boolean => entry.instance.isVendored || holdsNoPod(entry);

function hostNetworkSearch({ masks }: SearchContext): Search {
  const describe = (expr: Expr): Description => ({
    what: 'hostNetwork',
    written: wordsOf(HOST_NETWORK, constantText(expr)),
    words: /: *(?:True|yes|on)$/.test(wordsOf(HOST_NETWORK, constantText(expr))) ? 'hostNetwork:' : 'hostNetwork: true',
  });
  return {
    pattern: HOST_NETWORK,
    skips: onlyDescribesPods,
    targetsOf: (entry, routes) => {
      const switched = routes.map((route) => ({ ...route, guards: [...route.guards, ...hostNetworkSwitch(route)] }));
      return withMasks(toTargets(entry, switched, describe), masks.ofHostNetwork(entry));
    },
  };
}

/** A `hostNetwork` key in a map of defaults that a template prints whole. */
function dumpedSwitchSearch({ program, masks }: SearchContext): Search {
  const below = leavesByKey(program.keys, program.defaults, (_, path) => path.at(-1) === 'hostNetwork');
  const switchesIn = (expr: Expr): Path[] => {
    if (expr.kind !== 'value' || expr.key.isChartRoot || !expr.key.uses.has('dumped')) return [];
    return (below.get(expr.key) ?? []).flatMap(({ path }) => (path.length > expr.key.path.length ? [path] : []));
  };
  const targetAt = (entry: Entry, { guards }: Route, key: Path): Target => ({
    label: `hostNetwork in the value ${formatPath(key)}`,
    ways: [{ entry, guards: [...guards, { test: call('eq', valueAt(program.keys.at(key)), constant(true)), holds: true }] }],
    sign: { words: 'hostNetwork: true' },
    origin: { what: 'hostNetwork', key },
    steady: masks.ofHostNetwork(entry),
  });
  return {
    matches: (expr) => switchesIn(expr).length > 0,
    skips: holdsNoPod,
    targetsOf: (entry, routes) => routes.flatMap((route) => switchesIn(route.target).map((key) => targetAt(entry, route, key))),
  };
}

/** What the rules on one subject ask for in `x-lint.explore`. */
function wishSearch({ program, masks, hasPolicies }: SearchContext, subject: Rule['subject'], rules: Rule[]): Search | undefined {
  const wishes = rules.flatMap((rule) => (rule.subject === subject ? (rule.explore ?? []) : []));
  const kinds = wishes.flatMap((wish) => wish.kinds ?? []).map(kindLine);
  const texts = [...kinds, ...wishes.flatMap(({ text }) => text ?? [])];
  const byKey = wishes.flatMap(({ values = {} }) =>
    Object.entries(values).map(([key, text]) => ({ key, pattern: anyOf([text]) })),
  );
  if (!texts.length && !byKey.length) return undefined;
  const pattern = anyOf(texts);
  const isWanted = (leaf: string, path: Path): boolean =>
    pattern.test(leaf) || byKey.some((wish) => wish.key === lastKey(path) && wish.pattern.test(leaf));
  const inValues = stringsByKey(program.keys, program.defaults, isWanted);
  const ofValue = (entry: Entry, { target, guards }: Route): Target[] =>
    (target.kind === 'value' ? (inValues.get(target.key) ?? []) : []).slice(0, 1).map(({ path }) => {
      const { what, words = '' } = describeMatch(pattern)(constant(getIn(program.defaults, path)));
      // A map that is handed on may be filtered on its way, so the key's own text need not come out.
      const isPrintedAsIs = target.kind === 'value' && target.key.path.length === path.length && !words.includes('{{');
      return {
        label: `${what} in the value ${formatPath(path)}`,
        ways: [{ entry, guards }],
        ...(isPrintedAsIs && { sign: { words }, origin: { what, key: path } }),
      };
    });
  return {
    pattern,
    matches: (expr) => expr.kind === 'value' && inValues.has(expr.key),
    skips: (entry) => onlyDescribesPods(entry) && !anyOf(kinds).test(textOf(entry.file)),
    targetsOf: (entry, routes) => {
      const written = routes.filter(({ target }) => target.kind === 'constant');
      const targets = [...toTargets(entry, written, describeMatch(pattern)), ...routes.flatMap((route) => ofValue(entry, route))];
      if (subject === 'pod') return withMasks(targets, masks.ofPod(entry, hasPolicies));
      return subject === 'webhook' ? withMasks(targets, masks.ofWebhook(entry)) : targets;
    },
  };
}

const PRINTF_SEARCH: Search = {
  matches: (expr) => miscountedFormat(expr) !== undefined,
  targetsOf: (entry, routes) => toTargets(entry, routes, () => ({ what: 'printf', words: '%!' })),
};

function podSearch({ masks, hasPolicies }: SearchContext): Search {
  const containers = /^\s*containers:/m;
  const kinds = anyOf(WORKLOAD_KINDS.map(kindLine));
  return {
    pattern: anyOf([containers.source, kinds.source]),
    skips: holdsNoOwnPod,
    targetsOf: (entry, routes) => {
      // A spec that is built as a dict, or lies in the values, has no line of its own.
      const written = routes.filter(({ target }) => containers.test(constantText(target) ?? ''));
      const targets = toTargets(
        entry,
        written.length ? written : routes,
        describeMatch(written.length ? containers : kinds, 'pod spec'),
      );
      return asWhole(withMasks(targets, masks.ofPod(entry, hasPolicies)));
    },
  };
}

function statefulSetSearch({ masks, world }: SearchContext): Search {
  const pattern = anyOf([kindLine('StatefulSet'), '^ {2}serviceName:']);
  const steady = masks.ofStatefulSet(new Predictor(world));
  return {
    pattern,
    skips: holdsNoOwnPod,
    targetsOf: (entry, routes) => asWhole(withMasks(toTargets(entry, routes, describeMatch(pattern, 'StatefulSet')), steady)),
  };
}
