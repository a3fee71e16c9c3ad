import { remember } from '../../base/collections.js';
import type { Entry } from '../../chart/program.js';
import { constantText, type Expr } from '../../template/expression.js';
import { RouteFinder, type Route } from '../../template/routes.js';
import type { Description, Target } from '../target.js';
import type { TargetContext, TargetFinder } from './context.js';

/** One kind of text that some rule is about. */
export interface TextSearch {
  /** In the text of a template. */
  pattern?: RegExp;
  /** For any other expression. */
  matches?: (expr: Expr) => boolean;
  skips?: (entry: Entry) => boolean;
  targetsOf: (entry: Entry, routes: Route[]) => Target[];
}

/** The text, in a template or a default, that the rules are about. All searches share one walk of the formulas. */
export const textTargets =
  (makers: ((context: TargetContext) => TextSearch[])[]): TargetFinder =>
  (context) =>
    search(
      context.entries,
      makers.flatMap((make) => make(context)),
    );

function search(entries: Entry[], searches: TextSearch[]): Target[] {
  const byText = new Map<string, TextSearch[]>();
  const computed = searches.filter(({ matches }) => matches);
  const searchesAt = (expr: Expr): TextSearch[] => {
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
    return searches.flatMap((each) => {
      const found = routes.filter(({ target }) => searchesAt(target).includes(each));
      return found.length && !each.skips?.(entry) ? each.targetsOf(entry, found) : [];
    });
  });
}

export const withMasks = (targets: Target[], keeps: Target['keeps']): Target[] => targets.map((target) => ({ ...target, keeps }));

/** The match, up to the end of its last word. */
export function wordsOf(pattern: RegExp, text = ''): string {
  const match = pattern.exec(text);
  if (!match) return text;
  const rest = /\w$/.test(match[0]) ? /^\w*/.exec(text.slice(match.index + match[0].length))?.[0] : '';
  return (match[0] + rest).trim();
}

export const describeMatch =
  (pattern: RegExp, what?: string) =>
  (expr: Expr): Description => {
    const words = wordsOf(pattern, constantText(expr));
    return { what: what ?? words.replace(/^(?:- |kind:\W*)/, '').split(/[\s:]/)[0] ?? '', written: words, words };
  };
