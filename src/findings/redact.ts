import { walk } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { escapeRegExp, unique } from '../base/text.js';
import { allFiles, type Chart } from '../chart/chart.js';
import { applySetFlag } from '../config/set-flags.js';
import type { Settings } from '../config/settings.js';

export type Redact = (text: string) => string;

const MIN_LENGTH = 3;
const MIN_UNBOUNDED_LENGTH = 8;

/** Hides what the user passed by `--set`, which may be a secret. A word that the chart itself holds is none. */
export function redactor({ setFlags, clusterDomain, releaseName, namespace }: Settings, chart: Chart): Redact {
  const passed: string[] = [];
  for (const { flag, file, key } of setFlags) {
    const text = textOf(file);
    const values = key === undefined ? applySetFlag({}, flag, text) : [text.trim(), ...text.split(/\r?\n/)];
    walk(values, (leaf) => void ((typeof leaf === 'string' || typeof leaf === 'number') && passed.push(String(leaf))));
    // Helm quotes a piece that it cannot parse.
    if (key === undefined && flag !== '--set-json' && flag !== '--set-literal')
      passed.push(...text.split(',').filter((piece) => !piece.includes('=')));
  }
  const isPublic = (word: string): boolean =>
    [clusterDomain, releaseName, namespace].includes(word) || allFiles(chart).some(([, file]) => file.data.includes(word));
  return hiding(unique(passed).filter((word) => !isPublic(word)));
}

/** Hides the words, also where they are escaped or in base64. */
export function hiding(words: string[]): Redact {
  const secrets = unique(words).filter((word) => word.length >= MIN_LENGTH);
  if (!secrets.length) return (text) => text;
  const forms = secrets
    .flatMap((word) => [word, JSON.stringify(word).slice(1, -1), Buffer.from(word).toString('base64')])
    .sort((a, b) => b.length - a.length);
  const patterns = unique(forms).map((form) =>
    form.length < MIN_UNBOUNDED_LENGTH ? `(?<![a-z0-9])${escapeRegExp(form)}(?![a-z0-9])` : escapeRegExp(form.slice(0, 2000)),
  );
  const pattern = new RegExp(patterns.join('|'), 'gi');
  return (text) => text.replace(pattern, '***');
}
