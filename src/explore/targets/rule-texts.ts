import { formatPath, getIn, lastKey, type Path } from '../../base/json.js';
import { textOf } from '../../base/text-file.js';
import { unique } from '../../base/text.js';
import type { Entry } from '../../chart/program.js';
import { stringsByKey } from '../../domain/literal-routes.js';
import type { Rule } from '../../rules/rule.js';
import { constant } from '../../template/expression.js';
import type { Route } from '../../template/routes.js';
import { toTargets, type Target } from '../target.js';
import type { TargetContext } from './context.js';
import { anyOf, kindLine } from './patterns.js';
import { onlyDescribesPods } from './template-kinds.js';
import { describeMatch, withMasks, type TextSearch } from './text.js';

export const ruleSearches = (context: TargetContext): TextSearch[] =>
  unique(context.rules.map(({ subject }) => subject)).flatMap((subject) => searchFor(context, subject) ?? []);

/** What the rules on one subject ask for in `x-lint.explore`. */
function searchFor({ analysis: { program }, masks, rules }: TargetContext, subject: Rule['subject']): TextSearch | undefined {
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
      if (subject === 'pod') return withMasks(targets, masks.ofPod(entry));
      return subject === 'webhook' ? withMasks(targets, masks.ofWebhook(entry)) : targets;
    },
  };
}
