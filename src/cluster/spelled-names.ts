import { remember } from '../base/collections.js';
import { lastKey } from '../base/json.js';
import { dialledPortOf } from './dialled-port.js';
import { hostNamesOf, mayNameHosts } from './host-names.js';
import type { Manifest } from './manifest.js';
import { passagesOf, type Passage } from './passages.js';
import { hostReference, type Reference } from './references.js';
import { isCertificateName, wordsOf } from './setting-names.js';
import { contextAt, lineBefore, lineFrom } from './text-context.js';

/** A whole word that is no part of a path, a dotted name or a longer identifier. */
const WORD = /(?<![\w./$-])[a-z0-9][a-z0-9-]*(?![\w/-]|\.\w)/g;
const NAMES_ANOTHER_THING =
  /\b(?:secrets?|config ?maps?|cm|account|sa|role|claim|pvc|volumes?|labels?|selectors?|app|application|release|instance|chart|job|jobs|deployment|deploy|stateful ?set|sts|daemon ?set|pod|container|cluster|group|set|id|ids|prefix|suffix|user|username|password|database|db name|bucket|topic|queue|index|lease|lock|election|leader|namespace|class|issuer|certificate|cert|ca|webhook|config|configuration|token|key|tag|tags|title|alias|scope|realm|ingress|route|gateway|policy|provisioner|driver|path|dir|file|otel|tracing|fullname|owner|identity|source|type|env|environment|domain|audiences?)\b/;
/** A service's name there is what a program calls itself. */
const REPORTS_AS = /\b(?:otel|(?:open ?)?telemetry|tracing|jaeger|dd|apm)\b/;
/** Kubernetes' own fields are all known, and those that dial are read as such. */
const HOLDS_SETTINGS = /^(?:data|stringData|env|args|command)$/;

const MAX_BLOCK = 2000;

const known = new WeakMap<Manifest, Reference[]>();

/** The words of a manifest's settings that no syntax shows to be hosts. One is a reference if it spells the name of a Service. */
export function wordsIn(manifest: Manifest): Reference[] {
  return remember(known, manifest, () => {
    const hosts = new Set(hostNamesOf(manifest).map(({ passage, index }) => `${passage.path.join()} ${index}`));
    return (manifest.kind === 'CustomResourceDefinition' ? [] : passagesOf(manifest))
      .filter(isSetting)
      .flatMap((passage) =>
        [...passage.text.matchAll(WORD)]
          .filter(({ 0: text, index }) => text.includes('-') && !hosts.has(`${passage.path.join()} ${index}`))
          .map(({ 0: text, index }) =>
            hostReference({ passage, index, text, name: text, form: 'word', isCertificateName: false }),
          ),
      );
  });
}

function isSetting(passage: Passage): boolean {
  const { path, form } = passage;
  const isInSettings = path.some((step) => HOLDS_SETTINGS.test(String(step))) && !path.includes('valueFrom');
  return isInSettings && form !== 'certificate' && !(path.includes('env') && lastKey(path) === 'name') && mayNameHosts(passage);
}

/** The key of the block in which a line of config stands. */
function keyAbove(text: string, index: number): string {
  const indent = lineBefore(text, index).search(/[^\s-]/);
  const lines = text.slice(Math.max(0, index - MAX_BLOCK), index).split('\n');
  return lines.findLast((line) => /\w/.test(line) && line.search(/[^\s-]/) < indent) ?? '';
}

/** Whether the place of a word leaves it open that a program dials it. Much is called as the product is, so that takes a sign. */
export function mayBeDialled(word: Reference, product?: string): boolean {
  const { passage, index = 0 } = word.host ?? {};
  if (!passage) return false;
  const { role, settings } = contextAt(passage.text, index, passage.label);
  const line = lineBefore(passage.text, index);
  if (
    !['setting', 'code'].includes(role) ||
    settings.some(isCertificateName) ||
    /\b(?:kubectl|helm|echo|grep|sed|openssl|upstream)\b[^;|&]*$/.test(line)
  )
    return false;
  const isInSentence = /(?<!\S)[a-z]+ [a-z]+ $/i.test(line) && /^\S+ [a-z]+\b/i.test(lineFrom(passage.text, index));
  // The second is OpenTelemetry's attribute.
  if (isInSentence || settings[0] === 'service.name') return false;
  const setting = wordsOf(settings[0] ?? '');
  if (/\b(?:service|svc)(?: name)?$/.test(setting))
    return !REPORTS_AS.test(`${wordsOf(keyAbove(passage.text, index))} ${setting}`);
  if (dialledPortOf(word))
    return !NAMES_ANOTHER_THING.test(setting === 'name' ? wordsOf(keyAbove(passage.text, index)) : setting);
  // Under a file's name or in a bare command, nothing says what the word is for.
  const isKeyed = settings.length > 1 || passage.text.trim() === word.text;
  return isKeyed && word.name !== product && !/\bname$|^(?:args|command|n)$/.test(setting) && !NAMES_ANOTHER_THING.test(setting);
}
