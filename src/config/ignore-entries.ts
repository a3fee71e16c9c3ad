import { groupBy, remember } from '../base/collections.js';
import { relativePath } from '../base/paths.js';
import { unique } from '../base/text.js';
import { listOf, matchesGlob, matchesPath, type Config, type IgnoreEntry } from './config-file.js';

/** What an entry of the config's `ignore` can name of a finding. */
export interface IgnoreQuery {
  rule: string;
  files: string[];
  resources: string[];
}

/** Stands for the entries that have no word to be found by. */
const ANY_WORD = '';

/** The whole words that are in every text which the glob matches. */
const wordsOfGlob = (glob: string): string[] =>
  glob
    .replace(/^.*\.\.|[+@!]?[{[(\\].*/gs, '*')
    .split(/[^\w*?]+/)
    .filter((word) => /^\w+$/.test(word));

/** Each entry is filed under its rarest words, so that a finding is held only against the few that may match it. */
function indexByWord(entries: IgnoreEntry[]): Map<string, { index: number }[]> {
  const keysOfEntries = entries.map(({ rule, files, resource }) =>
    [rule, files, resource].flatMap((globs) => (globs === undefined ? [] : [listOf(globs).map(wordsOfGlob)])),
  );
  const uses = groupBy(keysOfEntries.flat(3), (word) => word);
  const cost = (words: string[]): number => words.reduce((sum, word) => sum + (uses.get(word)?.length ?? Number.MAX_VALUE), 0);
  const cheapest = (choices: string[][]): string[] => choices.toSorted((a, b) => cost(a) - cost(b))[0] ?? [ANY_WORD];
  const filed = keysOfEntries.flatMap((keys, index) => {
    const wordsOfKeys = keys.map((globs) => globs.flatMap((words) => cheapest(words.map((word) => [word]))));
    return cheapest(wordsOfKeys).map((word) => ({ word, index }));
  });
  return groupBy(filed, ({ word }) => word);
}

function matches(config: Config, { rule, files, resource }: IgnoreEntry, query: IgnoreQuery): boolean {
  return (
    (rule === undefined || listOf(rule).includes(query.rule)) &&
    (files === undefined || query.files.some((file) => matchesPath(config, files, file))) &&
    (resource === undefined || listOf(resource).some((glob) => query.resources.some((name) => matchesGlob(config, glob, name))))
  );
}

const indexes = new WeakMap<Config, { byWord: ReturnType<typeof indexByWord>; answers: Map<string, number[]> }>();

/** The indexes of the config's ignores that match. */
export function ignoreEntriesFor(config: Config, query: IgnoreQuery): number[] {
  const { ignore = [] } = config;
  if (!ignore.length) return [];
  const { byWord, answers } = remember(indexes, config, () => ({ byWord: indexByWord(ignore), answers: new Map() }));
  return remember(answers, JSON.stringify(query), () => {
    const texts = [query.rule, ...query.files.map((file) => relativePath(config.folder, file)), ...query.resources];
    const words = unique([ANY_WORD, ...texts.flatMap((text) => text.split(/\W+/))]);
    const candidates = unique(words.flatMap((word) => byWord.get(word) ?? []).map(({ index }) => index));
    return candidates.filter((index) => matches(config, ignore[index] ?? {}, query));
  });
}
