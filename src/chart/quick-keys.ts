import { parseLeniently } from '../template/library.js';
import { commandsIn, type Command, type Span } from '../template/tree.js';

const MAKES_KEY = /\bgen(?:CA|SignedCert|SelfSignedCert|PrivateKey)\b/;
const QUICK_TYPE = '"ecdsa"';

/** How many arguments each takes. Each has a twin, `…WithKey`, that takes a key after them. */
const CERTIFICATE_MAKERS = new Map([
  ['genCA', 2],
  ['genSelfSignedCert', 4],
  ['genSignedCert', 5],
]);

interface Replacement extends Span {
  text: string;
}

const makesKeys = (template: Buffer): boolean => MAKES_KEY.test(template.toString('latin1'));

/** An action that looks into a key, or measures one, may take another branch for another kind. */
const READS_KEY =
  /\{\{[^}]*(?:"[^"}]*\b(?:RSA|EC|PRIVATE KEY|MII\w*)\b|\blen\b[^}]*(?:\.Key|\.Cert|genPrivateKey)\b|\.(?:Key|Cert)\b[^}]*\blen\b)/;

/** Whether a chart with these templates makes keys, and prints the same around any kind of key. */
export const takesQuickKeys = (templates: Buffer[]): boolean =>
  templates.some(makesKeys) && !templates.some((template) => READS_KEY.test(template.toString('latin1')));

/**
 * The template with elliptic keys in place of RSA keys, one of which takes Helm longer than a whole render.
 * Certificates keep their names and their issuers, and every line keeps its number.
 */
export function withQuickKeys(template: Buffer): Buffer {
  if (!makesKeys(template)) return template;
  // Each byte is then one character, and comes back as it was.
  const text = template.toString('latin1');
  const { body, definitions } = parseLeniently(text);
  const replacements = [body, ...definitions.values()].flatMap(commandsIn).flatMap(replacementsFor);
  const lastFirst = replacements.sort((a, b) => b.start - a.start);
  return Buffer.from(
    lastFirst.reduce((changed, { start, end, text: other }) => changed.slice(0, start) + other + changed.slice(end), text),
    'latin1',
  );
}

/** A call whose last argument is piped in has no place for a key, and stays as it is. */
function replacementsFor({ operands: [head, ...args], end }: Command): Replacement[] {
  if (head.type !== 'function') return [];
  const [first] = args;
  if (head.name === 'genPrivateKey')
    return first?.type === 'string' && /^[rd]sa$/.test(first.value)
      ? [{ start: first.start, end: first.end, text: QUICK_TYPE }]
      : [];
  if (CERTIFICATE_MAKERS.get(head.name) !== args.length) return [];
  return [
    { start: head.end, end: head.end, text: 'WithKey' },
    { start: end, end, text: ` (genPrivateKey ${QUICK_TYPE})` },
  ];
}
