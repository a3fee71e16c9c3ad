import { lazy } from '../base/collections.js';
import { asMap, asText, type Json, type JsonMap } from '../base/json.js';
import { describeLink, outsideFiles } from '../base/outside-files.js';
import { credentialsIn, secretsIn, wordsIn } from '../base/secret-syntax.js';
import { Secrets } from '../base/secrets.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { readYaml } from '../base/yaml.js';
import { allFiles, type LoadedChart } from '../chart/chart.js';
import type { Manifest } from '../cluster/manifest.js';
import { applySetFlag } from '../config/set-flags.js';
import type { SetFlag, Settings } from '../config/settings.js';

function wordsOfFlag({ flag, file, key }: SetFlag): string[] {
  const text = textOf(file);
  if (key !== undefined) return wordsIn(text);
  // Helm quotes a piece that it cannot parse.
  const isSplit = flag !== '--set-json' && flag !== '--set-literal';
  return [...wordsIn(applySetFlag({}, flag, text)), ...(isSplit ? text.split(',').filter((piece) => !piece.includes('=')) : [])];
}

function valuesOf(file: TextFile): Json {
  try {
    return readYaml(textOf(file)) ?? null;
  } catch {
    return null;
  }
}

const linesOf = (text: string): string[] => [text, ...text.split(/\r?\n/).map((line) => line.trim())];

const namesOf = (manifests: Manifest[]): string[] => manifests.flatMap(({ name, namespace }) => [name, namespace]);

/**
 * The secrets of a chart's check: all that came by `--set` or was decrypted, the passwords in values files, and the files outside the
 * repository. A word that the chart itself holds is none. `manifests` are its renders, whose names are none either.
 */
export function secretsOfChart(
  settings: Settings,
  { top, ciFiles }: LoadedChart,
  manifests: () => Manifest[] = () => [],
): Secrets {
  const { valuesFiles, valuesSets, ciValues, clusterDomain, releaseName, namespace } = settings;
  const setFlags = [...settings.setFlags, ...(ciValues?.setFlags ?? [])];
  const ofUser = [...valuesFiles, ...(ciValues?.valuesFiles ?? []), ...valuesSets.flatMap((set) => set.files)];
  const ofChart = lazy(() => allFiles(top).filter(([, { name }]) => !ofUser.some((file) => file.name === name)));
  const files = (): TextFile[] => [...ofChart().map(([, file]) => file), ...ciFiles, ...ofUser];
  const outside = lazy(() => outsideFiles(files().flatMap(({ disk }) => disk ?? [])));
  const loose = lazy(() => {
    const names = new Set(outside().flatMap(({ name, isOfLinkedChart }) => (isOfLinkedChart ? [] : name)));
    return files().filter(({ name }) => names.has(name));
  });
  const isIn = (word: string, where = /^/): boolean =>
    ofChart().some(([inside, file]) => where.test(inside) && file.data.includes(word) && !loose().includes(file));
  const trees = lazy(() => ofUser.map((file) => ({ file, values: valuesOf(file) })));
  const defaults = (): TextFile[] => ofChart().flatMap(([inside, file]) => (/(?:^|\/)values\.yaml$/.test(inside) ? [file] : []));
  const decrypted = [...ofUser, ...setFlags.map(({ file }) => file)].find(({ isSecret }) => isSecret);
  return new Secrets()
    .addOutsideFiles(outside)
    .addNames(() => [clusterDomain, releaseName, namespace, ...namesOf(manifests())])
    .add({
      words: () => [
        ...setFlags.flatMap(wordsOfFlag),
        ...trees().flatMap(({ file, values }) => (file.isSecret ? wordsIn(values) : secretsIn(values))),
        ...loose().flatMap((file) => [...linesOf(textOf(file)), ...wordsIn(valuesOf(file))]),
      ],
      isPublic: isIn,
    })
    .add({
      words: () => trees().flatMap(({ values }) => wordsIn(values)),
      // A short number is more likely a line's than a secret.
      isPublic: (word) => /^\d{1,5}$/.test(word) || isIn(word),
      isOnlyInErrors: true,
    })
    .add({
      words: () => [...defaults(), ...ciFiles].flatMap((file) => secretsIn(valuesOf(file))),
      isPublic: (word) => isIn(word, /(?:^|\/)(?:templates\/|Chart\.yaml$)/),
      isOnlyInErrors: true,
    })
    .seal({
      reason: () => {
        const [linked] = outside();
        if (linked) return describeLink(linked);
        return decrypted && `Helm had read what ${decrypted.name} decrypts to`;
      },
      isPublic: (text) => isIn(text) || ofChart().some(([, { name }]) => name === text),
    });
}

/** The secrets of a release, or of the manifests beside releases. `texts` came from Secrets. A chart's own add to them. */
export function secretsOfRelease(texts: string[], names: () => (string | undefined)[], loaded?: LoadedChart): Secrets {
  const files = lazy(() => (loaded ? allFiles(loaded.top).map(([, file]) => file) : []));
  const isIn = (word: string): boolean => files().some(({ data }) => data.includes(word));
  return new Secrets()
    .addNames(names)
    .add({ words: () => texts.flatMap(linesOf), isPublic: isIn })
    .seal({
      reason: () => (texts.length ? 'the release has values from a Secret' : undefined),
      isPublic: (text) => isIn(text) || files().some(({ name }) => name === text),
    });
}

/** What the command line gives to log in with. A server may echo it. */
export function secretsOfLogin({
  password = '',
  repo = '',
  paths,
}: {
  password?: string;
  repo?: string;
  paths: string[];
}): Secrets {
  return new Secrets().add({ words: () => [password, ...[repo, ...paths].flatMap(credentialsIn)], isOnlyInErrors: true });
}

/** What a Secret holds, decoded. */
export function contentOf({ data, stringData }: JsonMap): string[] {
  const decoded = Object.values(asMap(data)).map((text) => Buffer.from(asText(text), 'base64').toString());
  return wordsIn([decoded, stringData ?? null]);
}
