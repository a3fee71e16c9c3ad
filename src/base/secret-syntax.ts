import { asMap, asText, getIn, isMap, lastKey, walk, type Json, type Path } from './json.js';

export const MASK = '***';

/** How the name of a secret setting ends. One that goes on, as `passwordFile` and `secretName` do, only says where the secret is. */
const SECRET_NAME = String.raw`(?:pass(?:w(?:or)?d|phrase)?(?<!bypass|proxy_pass|gi_pass|grpc_pass)|pwd|(?<![a-z])(?:pw|sig|auth)|secret(?<!(?:existing|pull|tls)[_-]?secret)|token|credentials?|(?:api|access|secret|private|account|licen[sc]e|master|encryption|signing)[._-]?key|authorization|cookie|salt)`;
const ENDS_AS_SECRET = new RegExp(`${SECRET_NAME}$`, 'i');
const VALUE = String.raw`(?:\\?"([^"\n]*?)\\?"|'([^'\n]*)'|([^\s"'&;{[|>][^\s"'&;]*))`;

/** Each has the secret in the one group that matches. */
const CREDENTIALS = [
  // In a URL, a Go DSN and the like. An image's digest and a tag before it are none.
  /(?::\/\/[^\s:/@"']*|(?<![\w.%-])[\w.%-]+):(?!\/\/)([^\s"']{1,300})@(?!sha256:)/dg,
  /:\/\/([^\s:/@"']{16,300})@/dg,
  /\bjdbc:oracle:\w+:\w+\/([^\s@"']+)@/dg,
  new RegExp(String.raw`${SECRET_NAME}\\?["']?[ \t]*(?:=>?|:)[ \t]*(?:(?:Bearer|Basic) )?${VALUE}`, 'dgi'),
  new RegExp(
    String.raw`(?:(?<![\w-])--?[\w.-]{0,40}${SECRET_NAME}|\b(?:Bearer|requirepass|masterauth|identified by))[ \t]+(?!-)${VALUE}`,
    'dgi',
  ),
  /(?:^|\s)(?:-u|--user)[ =]["']?[^\s:"']+:([^\s"']+)/dg,
  /\b(?:mysql|mariadb)\w* [^\n]{0,300}?(?<= )-p(\S+)/dg,
  /\b(?:redis|valkey)-cli [^\n]{0,300}?(?<= )-a (\S+)/dg,
];

function credentialRanges(text: string): [number, number][] {
  return CREDENTIALS.flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap(({ indices = [] }) =>
      indices.slice(1).flatMap((range) => (range && range[1] > range[0] ? [range] : [])),
    ),
  );
}

/** The passwords and tokens that the text's own syntax gives away. */
export const credentialsIn = (text: string): string[] => credentialRanges(text).map((range) => text.slice(...range));

export const withoutCredentials = (text: string): string => masking(text, credentialRanges(text));

/** The text with a mask in place of each range. Those that overlap share one. */
export function masking(text: string, ranges: [number, number][]): string {
  let [masked, from] = ['', 0];
  for (const [start, end] of ranges.toSorted(([a], [b]) => a - b)) {
    if (start >= from) masked += text.slice(from, start) + MASK;
    from = Math.max(from, end);
  }
  return masked + text.slice(from);
}

/** Whether the name of the field at `path`, of the variable that it is the value of, or of the flag before it, is a secret's. */
export function isSecretField(tree: Json, path: Path): boolean {
  const [holder, step] = [getIn(tree, path.slice(0, -1)), path.at(-1)];
  const flag = Array.isArray(holder) ? asText(holder[Number(step) - 1]) : '';
  const variable = step === 'value' ? asText(asMap(holder).name) || lastKey(path.slice(0, -1)) : '';
  return [lastKey(path), variable, flag.startsWith('-') ? flag : ''].some((name) => ENDS_AS_SECRET.test(name));
}

/** The strings and numbers of a tree that `isWanted` picks, whole and by lines, and the credentials inside any string. */
export function wordsIn(tree: Json, isWanted: (path: Path) => boolean = () => true): string[] {
  const words: string[][] = [];
  walk(tree, (leaf, path) => {
    if (isMap(leaf) || Array.isArray(leaf)) return;
    const text = asText(leaf);
    words.push(credentialsIn(text), isWanted(path) ? [text.trim(), ...text.split('\n').map((line) => line.trim())] : []);
  });
  return words.flat();
}

/** What a tree's names and syntax show to be secret. */
export const secretsIn = (tree: Json): string[] => wordsIn(tree, (path) => isSecretField(tree, path));

/** Text whose addresses have lost their user, password and query, any of which may be a token. */
export const withoutUrlLogins = (text: string): string =>
  text
    .replace(/(?<=:\/\/)(?:[^\s/:"]*:(?!\d+\/)[^\s"]*|[^\s/"]*)@(?!sha256:)/g, '')
    .replace(/(?<=\w:\/\/[^\s"?]{1,2000})\?[^\s"]*?(?=[:,.)']?(?:[\s"]|$))/g, '');

/** Go's YAML reader quotes what it stumbles over, and a password that starts with `*` or `{` is a common cause. */
export const withoutYamlQuotes = (error: string): string =>
  error
    .replace(/(?<=unknown anchor ')[^\n]*(?=' referenced)|(?<=!!\w+ `)[^`]*(?=`)/g, MASK)
    .replace(/(?<=(?:invalid map key|unsupported map key of type): )[^\n]*/gi, MASK);
