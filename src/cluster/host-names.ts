import { remember } from '../base/collections.js';
import { lastKey } from '../base/json.js';
import { findTextOf, textReferrer, type FieldRef } from './field-ref.js';
import { formOf, type HostForm } from './host-forms.js';
import type { Manifest } from './manifest.js';
import { passagesOf, type Passage } from './passages.js';
import { isCertificateName } from './setting-names.js';
import { contextAt } from './text-context.js';

/** Stands for each character of a run-time variable. */
export const VARIABLE = '§';
/** Stands for each character of what Go prints for a missing or spare value. */
const MISSING = '¤';

export const isMalformed = (name: string): boolean => name.includes(MISSING);

export interface HostName {
  passage: Passage;
  index: number;
  /** As written. */
  text: string;
  /** In lower case, with variables masked. */
  name: string;
  form: HostForm;
  isCertificateName: boolean;
}

const VARIABLES =
  /\$\([^()\n]{0,120}(?:\([^()\n]*\)[^()\n]{0,80})?\)|["']?\$\{[^}\n]{0,120}\}+["']?(?=\.)|\$\{[^}\n]{0,120}\}+|\$\w+|`[^`\n]{1,80}`(?=\.)|\{\{[^}\n]{0,120}\}\}|[%#]?\{[\w.:$-]*\}|%\(\w+\)s|%[sdv]|<[\w -]+>(?=\.)|(?<=\.)<[\w -]+>|(?<=\.)\.[*+]|\*(?=\.)|(?<=\.)\*/g;
const MISSING_VALUES = /%!\w?\([^)\n]*\)|<nil>|<no value>/g;
const TOKEN = /[\w§¤.-]+/g;
const NOT_A_LOOKUP =
  /^(?:apiVersion|kind|image|imageName|repository|mountPath|subPath|path|key|fieldPath|secretName|serviceName|serviceAccountName|claimName|labels|matchLabels|hostAliases|regex|expr|checksum\/.*)$/;
/** What lies below these keys labels, selects or declares, and dials nothing. */
const HOLDS_NO_LOOKUP = /^(?:labels|\w+Labels|matchExpressions|selector|nodeSelector|hostAliases)$/;
const known = new WeakMap<Manifest, HostName[]>();

export function mask(text: string): string {
  return text
    .replace(MISSING_VALUES, (found) => MISSING.repeat(found.length))
    .replace(VARIABLES, (found, index: number) =>
      isWholeCommand(found, text, index) ? `${VARIABLE}(${mask(found.slice(2))}` : VARIABLE.repeat(found.length),
    );
}

/** A command whose output is no part of a name may dial one itself. */
const isWholeCommand = (found: string, text: string, index: number): boolean =>
  /^\$\(\S+ /.test(found) && !/[\w./:@-]/.test(text.charAt(index - 1) + text.charAt(index + found.length));

/** The host names that a manifest's text refers to. */
export function hostNamesOf(manifest: Manifest): HostName[] {
  return remember(known, manifest, () => {
    const passages = manifest.kind === 'CustomResourceDefinition' ? [] : passagesOf(manifest).filter(mayNameHosts);
    const groups = new Set(passages.flatMap(({ text }) => upstreamGroups(text)));
    return passages.flatMap(hostNamesIn).filter(({ form, text }) => form !== 'url' || !groups.has(text));
  });
}

/** In nginx, a URL may name one of these in place of a host. */
export const upstreamGroups = (text: string): string[] =>
  text.includes('upstream') ? [...text.matchAll(/\bupstream\s+([^\s{]+)\s*\{/g)].map(([, name = '']) => name) : [];

export function mayNameHosts({ form, path }: Passage): boolean {
  if (form === 'key' || NOT_A_LOOKUP.test(lastKey(path))) return false;
  // A pod's own name.
  if (path.at(-1) === 'hostname' && path.at(-2) === 'spec') return false;
  return (
    !path.slice(0, -1).some((step) => HOLDS_NO_LOOKUP.test(String(step))) &&
    !(path.at(-1) === 'name' && path.at(-2) === 'metadata')
  );
}

function hostNamesIn(passage: Passage): HostName[] {
  const masked = mask(passage.text);
  const names: HostName[] = [];
  for (const match of masked.matchAll(TOKEN)) {
    // A flag's dashes, or the `n` of an escaped line feed, are no part of the name.
    const skipped = /^-+/.exec(match[0])?.[0].length ?? (masked[match.index - 1] === '\\' && /^[nt]/.test(match[0]) ? 1 : 0);
    const index = match.index + skipped;
    const token = match[0].slice(skipped);
    const form = formOf({ masked, index, token, label: passage.label });
    if (!form) continue;
    const { role, settings } = contextAt(passage.text, index, passage.label);
    if ((role !== 'setting' && role !== 'code') || settings.some((setting) => /(?:^|[\W_])image$/i.test(setting))) continue;
    const isOwnName =
      passage.form === 'certificate' ||
      (form !== 'url' && (settings.some(isCertificateName) || passage.text[index] === '*' || masked.endsWith('DNS:', index)));
    const name = token.toLowerCase() + (token.endsWith('.') && continuesAtRunTime(masked, index + token.length) ? VARIABLE : '');
    names.push({
      passage,
      index,
      text: passage.text.slice(index, index + token.length),
      name,
      form,
      isCertificateName: isOwnName,
    });
  }
  return names;
}

/** As in `"db.svc." + domain`, `db.svc."$DOMAIN"` or a regular expression. */
const continuesAtRunTime = (masked: string, end: number): boolean =>
  /^(?:["']\s*(?:[+§~]|\.\.?\s|,\s*\w+\)|["'])|[([\\+?{$%])/.test(masked.slice(end, end + 24));

const fields = new WeakMap<Manifest, Map<HostName, FieldRef>>();

export function fieldOfHost(host: HostName): FieldRef {
  const { manifest, path } = host.passage;
  const all = remember(fields, manifest, () => {
    const refer = textReferrer(manifest);
    const leadOf = ({ passage, index }: HostName): string | undefined => /[/@=]/.exec(passage.text.charAt(index - 1))?.[0];
    return new Map(hostNamesOf(manifest).map((each) => [each, refer(each.passage.path, each.text, leadOf(each))]));
  });
  return remember(placed, host, () => countingOtherWords(all.get(host) ?? { manifest, path, text: host.text }, host));
}

const placed = new WeakMap<HostName, FieldRef>();
const MAX_OTHER_WORDS = 8;

/** The same text may stand earlier in the string and be no host there, as the label of an nginx upstream is not. */
function countingOtherWords(field: FieldRef, { passage, index }: HostName): FieldRef {
  const { earlierInField = 0, earlierInManifest = 0 } = field;
  for (let others = 0; others <= MAX_OTHER_WORDS; others++) {
    if (findTextOf(field, passage.text, earlierInField + others) === index)
      return { ...field, earlierInField: earlierInField + others, earlierInManifest: earlierInManifest + others };
  }
  return field;
}
