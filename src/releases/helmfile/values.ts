import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, isMap, mapStrings, type Json } from '../../base/json.js';
import { textOf } from '../../base/text-file.js';
import { SET_FLAG_ORDER, fileLayer, setLayer, type SetArgument } from '../layers.js';
import { orGap, UNKNOWN, type Release } from '../release.js';
import { below, traceIn, wholeFile, type ValueSite } from '../sites.js';
import { resolveIn, type Checkout } from '../tree.js';
import type { BuiltEntry, WrittenEntry } from './entry.js';

/** What Helmfile looks up when it installs is not known here. */
const withoutLookups = (value: Json): Json =>
  mapStrings(value, (text) => text.replace(/(?:secret)?ref\+\w+:\/\/[^+\n]*\+?/g, UNKNOWN));

const escaped = (item: Json | undefined): string => String(withoutLookups(item ?? '')).replace(/[,{}]/g, '\\$&');

/** The flags of `helmDefaults.args`, which Helmfile splits at spaces and adds to every run of Helm. */
function defaultFlags({ state }: BuiltEntry): [flag: string, argument: string][] {
  const words = asList(asMap(state.helmDefaults).args).map(asText).join(' ');
  return [...words.matchAll(/(?<!\S)(--?[\w-]+)(?:=| +(?!-))(\S+)/g)].map(([, flag = '', argument = '']) => [flag, argument]);
}

export async function addValues(checkout: Checkout, built: BuiltEntry, written: WrittenEntry, release: Release): Promise<void> {
  const { entry, folder } = built;
  const { layers, site } = release;
  for (const [index, item] of asList(entry.values).entries()) {
    await orGap(release, () => {
      if (!isMap(item))
        throw new InputError(`The values of ${asText(item)} are not in the input.\nPass --embed-values to "helmfile build".`);
      const values = asMap(withoutLookups(item));
      const trace = written.site
        ? traceIn(
            values,
            () => site,
            () => [],
            () => written.values,
          )
        : below(built.built, 'values', index);
      layers.push({ values, trace });
    });
  }

  const flags: SetArgument[] = [];
  const addFile = (key: string, name: string): Promise<void> =>
    orGap(release, () => {
      const file = checkout.read(resolveIn(folder, name));
      flags.push({ flag: '--set-literal', argument: `${key}=${textOf(file)}`, site: () => wholeFile(file) });
    });
  const trace = written.site
    ? traceIn(
        entry,
        () => site,
        () => written.fields,
      )
    : built.built;
  for (const [key, flag] of [
    ['set', '--set'],
    ['setString', '--set-string'],
  ] as const) {
    for (const [index, { name, value, values, file }] of asMaps(entry[key]).entries()) {
      const isPlain = String(value ?? '') !== '';
      const where = (): ValueSite => trace([key, index, isPlain ? 'value' : 'values']);
      const text = isPlain ? escaped(value) : `{${asList(values).map(escaped).join(',')}}`;
      if (!isPlain && file) await addFile(escaped(name), asText(file));
      else if (isPlain || asList(values).length) flags.push({ flag, argument: `${escaped(name)}=${text}`, site: where });
    }
  }
  for (const [name, argument] of defaultFlags(built)) {
    const flag = SET_FLAG_ORDER.find((each) => each === name);
    const [key = '', file = ''] = argument.split(/=(.*)/);
    if (flag === '--set-file') await addFile(key, file);
    else if (flag) flags.push({ flag, argument, site: () => site });
    else if (/^(?:-f|--values)$/.test(name))
      await orGap(release, () => layers.push(fileLayer(checkout.read(resolveIn(folder, argument)))));
    else if (name === '--kube-version') release.kubeVersion = argument;
    else if (name === '--api-versions') release.apiVersions?.push(...argument.split(','));
    else if (name === '--post-renderer') release.gaps.push(POST_RENDERER);
  }
  flags.sort((a, b) => SET_FLAG_ORDER.indexOf(a.flag) - SET_FLAG_ORDER.indexOf(b.flag));
  for (const { flag, argument, site: where } of flags) layers.push(setLayer(layers, flag, argument, where));
}

export const POST_RENDERER = 'Its post-renderer is not run.\nTo check what that makes: helmfile template | helm lint-dns -';
