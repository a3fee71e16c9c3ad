/** What shows a word to be a host. `pod` is only a candidate until a StatefulSet confirms it, and `word` until it spells a Service's name. */
export type HostForm = 'url' | 'port' | 'svc' | 'key' | 'command' | 'pod' | 'word';

/** A word in a text whose run-time variables are masked. */
export interface Word {
  masked: string;
  index: number;
  token: string;
  /** What the whole text is the value of. */
  label: string;
}

const MAX_NAME = 400;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d$/i;

const HOST_KEY = /(?:host|hostname|addr|address|server|endpoint|url|uri|broker|seed|peer|fqdn|[_.]connect)(?:e?s)?$/i;
/** A command, with its flags, whose next word is a host. */
const DIALLING_COMMAND =
  /(?:\b(?:nc|ncat|nslookup|getent hosts|telnet|ping|dig)(?: +-[\w-]+(?: +\d+)?)*|\b(?:pg_isready|psql|mysql\w*|mariadb[\w-]*|(?:redis|valkey)-cli|mongo(?:sh)?)\b[^\n;|&]* -h) +["']?$/;

export const hasSvc = (name: string): boolean => /\.svc(?:[.¤]|$)/.test(name);

const before = ({ masked, index }: Word, length: number): string => masked.slice(Math.max(0, index - length), index);
const after = ({ masked, index, token }: Word, length: number): string =>
  masked.slice(index + token.length, index + token.length + length);

export function formOf(word: Word): HostForm | undefined {
  const { token } = word;
  const previous = before(word, 1);
  if (token.length > MAX_NAME || !/[a-z]/i.test(token) || TIMESTAMP.test(token) || after(word, 3) === '://') return undefined;
  if (followsScheme(word)) return isUrlsHost(word) ? 'url' : undefined;
  // Between slashes, a full name is a host in a multiaddr or in what `sed` writes.
  if (previous === '/' && after(word, 1) === '/' && hasSvc(token.toLowerCase())) return 'svc';
  if (previous === '/' || previous === '\\') return undefined;
  if (hasSvc(token.toLowerCase())) return isSettingsName(word) ? undefined : 'svc';
  const startsValue = /^[\s"'=[,>]?$/.test(previous);
  if (/^:\d{2,5}(?![\w.-])/.test(after(word, 8)) && (startsValue || /[@+(;]/.test(previous))) return 'port';
  if (/^[\w§-]*(?:-\d+|§)\.[a-z§]/.test(token)) return 'pod';
  if (!startsValue || !/^[\s"',;\]<]?$/.test(after(word, 1))) return undefined;
  if (isValueOfHostKey(word)) return 'key';
  return isDialledByCommand(word) ? 'command' : undefined;
}

/** It comes after `scheme://`, past any login and any earlier hosts of a list. */
const followsScheme = (word: Word): boolean =>
  /[/@,]/.test(before(word, 1)) && /:\/\/\/?(?:[^\s/@"']*@)?(?:[\w§.-]+(?::[\w§]+)?,)*$/.test(before(word, 600));

function isUrlsHost(word: Word): boolean {
  const isUser = /^(?::[^\s/@"']*)?@/.test(after(word, 200));
  const isPath = /(?<!dns:)\/\/\/$/.test(before(word, 8));
  // As in `a=http://a,b=http://b`.
  const isKey = after(word, 1) === '=';
  return !isUser && !isKey && !isPath && !/\b(?:s3|gs|unix|file|spiffe):\/\/$/.test(before(word, 12));
}

/** As in `app.svc.port = 80`. */
const isSettingsName = (word: Word): boolean => /^[ \t]*=|^:\s/.test(after(word, 4)) && !word.token.endsWith('.local');

/** A bare word in a certificate may be an identity that its clients ask for, whatever they dial. */
const isListedHost = ({ label, token }: Word): boolean => label === 'dnsNames' && token.includes('.');

function isValueOfHostKey(word: Word): boolean {
  const isWholeValue =
    word.masked.length < MAX_NAME &&
    /^(?:[\w§.:-]+,\s*)*$/.test(before(word, MAX_NAME)) &&
    /^(?:\s*$|,)/.test(after(word, MAX_NAME));
  // The variable HOSTNAME is what a program calls itself.
  if (isWholeValue) return (HOST_KEY.test(word.label) && word.label !== 'HOSTNAME') || isListedHost(word);
  // Most words follow neither a sign nor the last letter of such a key.
  if (!/[=:>sStTrR][ \t"'[]*$/.test(before(word, 40))) return false;
  const [, key, flag, tag] =
    /([\w.-]+)["']?[ \t]*[=:][ \t"'[]*$|(?:^\s*|\n\s*|\s--)([\w.-]+)[ \t]+["']?$|<([\w.-]+)>$/.exec(before(word, 80)) ?? [];
  const isAlone = /^["']?[ \t]*(?:$|[\r\n;,\\#<\]}]|--)/.test(after(word, 12));
  return HOST_KEY.test(key ?? tag ?? (isAlone ? flag : '') ?? '');
}

/** A word with no hyphen and no dot may be prose, or a flag's argument. */
const isDialledByCommand = (word: Word): boolean =>
  /^[a-z].*[.-]/.test(word.token) && before(word, 1) !== '=' && DIALLING_COMMAND.test(before(word, 160));
