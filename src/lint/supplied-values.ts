import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { readStandardInput } from '../base/stdin.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { toUtf8 } from '../base/text.js';
import { setFlagPairs, type SetFlagName } from '../config/set-flags.js';
import type { SetFlag, Settings } from '../config/settings.js';
import { shownUrl } from '../tools/credentials.js';
import { fetchWithHelm, isAddress } from '../tools/getter.js';
import type { Helm } from '../tools/helm.js';
import type { Options } from './options.js';

function setFiles({ setFile = [] }: Options): [key: string, name: string][] {
  return setFile.flatMap((text) => {
    const pairs = setFlagPairs('--set-file', text);
    if (!pairs.length) throw new InputError('An argument of --set-file has no "=". Write KEY=FILE.');
    return pairs.map(([key, name]): [string, string] => [key, asText(name)]);
  });
}

function inline(flag: SetFlagName, texts: string[] = []): SetFlag[] {
  return texts.map((text) => {
    if (text && !text.includes('=') && !text.trim().startsWith('{'))
      throw new InputError(`An argument of ${flag} has no "=". Write KEY=VALUE.`);
    return { flag, file: { name: flag, data: Buffer.from(text), encoding: 'utf8' } };
  });
}

/** `-f` and the `--set` family. Each source is read once, as standard input cannot be read again and an address should not be. */
export async function suppliedValues(
  helm: Helm,
  paths: string[],
  options: Options,
): Promise<Pick<Settings, 'valuesFiles' | 'setFlags' | 'hasCredentials'>> {
  const sources = [...(options.values ?? []), ...setFiles(options).map(([, name]) => name), ...paths, options.repo ?? ''];
  if (sources.filter((name) => name === '-').length > 1)
    throw new InputError('Standard input can be read only once, and "-" is named twice. Put one of them in a file.');
  const read = async (name: string, what: string): Promise<TextFile> => {
    if (name === '-') return { name, ...toUtf8(await readStandardInput(LIMITS.userFileBytes)) };
    if (!isAddress(name)) return readTextFile(name, what);
    if (options.offline && /^(?:https?|oci):/i.test(name))
      throw new InputError(`--offline forbids a download of the ${what} ${shownUrl(name)}. Name a copy on disk.`);
    return { name: shownUrl(name), isSecret: !/^https?:/i.test(name), ...toUtf8(await fetchWithHelm(helm, name, what)) };
  };
  const valuesFiles: TextFile[] = [];
  const fromFiles: SetFlag[] = [];
  for (const name of options.values ?? []) valuesFiles.push(await read(name, 'values file'));
  for (const [key, name] of setFiles(options))
    fromFiles.push({ flag: '--set-file', key, file: await read(name, 'file of --set-file') });
  // In the order in which Helm applies them.
  const setFlags = [
    ...inline('--set-json', options.setJson),
    ...inline('--set', options.set),
    ...inline('--set-string', options.setString),
    ...fromFiles,
    ...inline('--set-literal', options.setLiteral),
  ];
  return { valuesFiles, setFlags, hasCredentials: Boolean(options.username) || sources.some((name) => shownUrl(name) !== name) };
}

/** The flags that give a chart its values, by the name of their option. */
export const VALUE_FLAGS: [keyof Options, string][] = [
  ['values', '-f'],
  ['set', '--set'],
  ['setString', '--set-string'],
  ['setJson', '--set-json'],
  ['setFile', '--set-file'],
  ['setLiteral', '--set-literal'],
  ['valuesSet', '--values-set'],
];
