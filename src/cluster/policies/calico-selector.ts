import { asText, type JsonMap } from '../../base/json.js';

type Test = (labels: JsonMap) => boolean;

const TOKEN = /'[^']*'|"[^"]*"|&&|\|\||[=!]=|[\w./-]+|\S/g;

const COMPARISONS: Record<string, (value: string | undefined, operands: string[]) => boolean> = {
  '==': (value, [other]) => value === other,
  '!=': (value, [other]) => value !== other,
  in: (value, listed) => value !== undefined && listed.includes(value),
  'not in': (value, listed) => value === undefined || !listed.includes(value),
  contains: (value, [part = '']) => Boolean(value?.includes(part)),
  'starts with': (value, [part = '']) => Boolean(value?.startsWith(part)),
  'ends with': (value, [part = '']) => Boolean(value?.endsWith(part)),
};

/** Reads an expression such as `app == 'db' && !has(canary)`. Undefined if it is not one. An empty one takes all. */
export function calicoSelector(text: string): Test | undefined {
  const tokens: string[] = text.match(TOKEN) ?? ['all', '(', ')'];
  let isValid = true;
  const take = (token: string): boolean => tokens[0] === token && Boolean(tokens.shift());
  const demand = (token: string): void => void (isValid &&= take(token));

  const series = (operator: string, part: () => Test): Test[] => {
    const tests = [part()];
    while (isValid && take(operator)) tests.push(part());
    return tests;
  };
  const anyOf = (): Test => {
    const alternatives = series('||', () => {
      const tests = series('&&', single);
      return (labels) => tests.every((test) => test(labels));
    });
    return (labels) => alternatives.some((test) => test(labels));
  };
  const single = (): Test => {
    if (take('!')) {
      const test = single();
      return (labels) => !test(labels);
    }
    if (take('(')) {
      const test = anyOf();
      demand(')');
      return test;
    }
    const word = tokens.shift() ?? '';
    if (!take('(')) return comparison(word);
    const key = word === 'has' ? (tokens.shift() ?? '') : '';
    demand(')');
    return (labels) => (word === 'has' ? Object.hasOwn(labels, key) : word === 'all');
  };
  const comparison = (key: string): Test => {
    const [operator = '', compare] =
      Object.entries(COMPARISONS).find(([words]) => words.split(' ').every((word, index) => tokens[index] === word)) ?? [];
    tokens.splice(0, operator.split(' ').length);
    isValid &&= compare !== undefined;
    const written = tokens.splice(0, tokens[0] === '{' ? tokens.indexOf('}') + 1 : 1);
    const operands = written.filter((token) => /^["']/.test(token)).map((token) => token.slice(1, -1));
    return (labels) => Boolean(compare?.(Object.hasOwn(labels, key) ? asText(labels[key]) : undefined, operands));
  };

  const test = anyOf();
  return isValid && !tokens.length ? test : undefined;
}
