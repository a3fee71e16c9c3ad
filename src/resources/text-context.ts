import { lineStart } from '../base/text.js';

const MAX_LOOK_BACK = 400;

/** The line up to `index`, and no more of it than a key could be away. */
export function lineBefore(text: string, index: number): string {
  const window = text.slice(Math.max(0, index - MAX_LOOK_BACK), index);
  return window.slice(lineStart(window, window.length));
}

/** Whether `index` lies in a comment of a script or of embedded config. */
export function isInComment(text: string, index: number): boolean {
  const before = lineBefore(text, index);
  const start = index - before.length;
  // On a command's next line, `--` ends its options.
  const continuesCommand = /\\\r?\n$/.test(text.slice(Math.max(0, start - 3), start));
  if (/^\s*(?:#|;|\/\/|\*\s|%\s|%%)/.test(before) || (/^\s*--\s/.test(before) && !continuesCommand)) return true;
  // Quotes hide a `#`, and one that is still open holds the index too.
  const unquoted = before.replace(/"(?:[^"\\]|\\.)*(?:"|$)|(?<!\w)'[^']*(?:'|$)/g, '""');
  if (/\s(?:#|\/\/\s)/.test(unquoted)) return true;
  const above = text.slice(Math.max(0, index - 5 * MAX_LOOK_BACK), index);
  const isOpen = (opener: RegExp, closer: string): boolean => {
    const start = [...above.matchAll(opener)].at(-1)?.index;
    return start !== undefined && !above.includes(closer, start) && text.includes(closer, index);
  };
  return isOpen(/<!--/g, '-->') || isOpen(/(?:^|\s)\/\*[\s*]/g, '*/');
}

/** The name of the setting that the text at `index` is a value of, if the text itself has one. */
export function settingAt(text: string, index: number): string | undefined {
  const before = lineBefore(text, index).replace(/[a-z][\w+.-]{0,20}:\/\/\S*/gi, ' ');
  const inline = [
    ...before.matchAll(/(?:^|[\s"'{,;(])(-{0,2}[A-Za-z][\w.-]*)["']?[ \t]*(?:=|:(?=[\s"'[]))|(?:^|\s)(--[\w.-]+)[ \t]+(?!-)/g),
  ].at(-1);
  const name = inline?.[1] ?? inline?.[2];
  const isItem = /^\s*(?:-\s|["']|$)/.test(before);
  if (name !== 'value' && (name || !isItem)) return name;
  // A list item belongs to the key that opens the list, and an env value to the name above it.
  const above = text.slice(Math.max(0, index - before.length - 5 * MAX_LOOK_BACK), Math.max(0, index - before.length));
  const opener = name
    ? /\bname["']?:[ \t]*["']?([\w.-]+)["']?,?[ \t\r]*$/gm
    : /(?<![\w.-])([A-Za-z][\w.-]*)["']?[ \t]*[:=][ \t]*\[?[ \t\r]*$/gm;
  return [...above.matchAll(opener)].at(-1)?.[1];
}

export const isProxyException = (setting: string): boolean =>
  /no[_.-]?proxy|non[_.-]?proxy|proxy[_.-]?(?:bypass|exclu)/i.test(setting);

export const isProse = (setting: string): boolean =>
  /^(?:description|summary|help|documentation|comment|notes)$/i.test(setting.replace(/^.*\//, ''));

export function isCertificateName(setting: string): boolean {
  return /(?:^|[\W_])sans?(?:$|[\W_])|alt[_.-]?names?|dns[_.-]?names?|^DNS(?:\.\d+)?$|common[_.-]?name|^CN$|(?:cert|csr|tls|ssl).*(?:host|domain|name)|^-*(?:subj|addext|ext)$/i.test(
    setting,
  );
}
