import { groupBy, remember } from '../base/collections.js';
import { textOf } from '../base/text-file.js';
import type { Chart } from '../chart/chart.js';

const idioms = new WeakMap<Chart, string | undefined>();

/** The longer expression that the chart itself most often prints after `.svc.`, such as a helper or a global with a fallback. */
export function idiomOf(chart: Chart, root: string): string | undefined {
  const idiom = remember(idioms, chart, () => commonestIdiom(chart));
  return idiom?.replaceAll('\0.', () => (root === '.' ? '.' : `${root}.`)).replaceAll('\0', () => root);
}

/** A null character stands for the root. */
function commonestIdiom(chart: Chart): string | undefined {
  const uses = [...chart.files].flatMap(([inside, file]) =>
    inside.startsWith('templates/') ? [...textOf(file).matchAll(/\.svc\.\{\{-?\s*([^{}\n]+?)\s*-?\}\}/g)] : [],
  );
  const rooted = uses.map(([, code = '']) =>
    code
      .replace(/(?<![\w.)])\$?\.Values\b/g, '\0.Values')
      .replace(/(?<=^(?:include|template) "[^"]+" )[.$]$/, '\0')
      .replace(/^template /, 'include '),
  );
  const portable = rooted.filter((code) => code.includes('\0') && !/\$|(?:^|[\s(])\./.test(code.replace(/"[^"]*"/g, '')));
  const [commonest] = [...groupBy(portable, (code) => code).values()].sort((a, b) => b.length - a.length)[0] ?? [];
  return commonest && /^\0[\w.]+$/.test(commonest) ? undefined : commonest;
}
