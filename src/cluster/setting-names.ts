/** An acronym with its plural, an acronym, a word, or a number. */
const WORD = /[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g;

/** The words of a key, a variable or a flag in lower case, joined by spaces: `tls.extraSANs` gives `tls extra sans`. */
export const wordsOf = (setting: string): string => (setting.match(WORD) ?? []).join(' ').toLowerCase();

export const isProxyException = (setting: string): boolean =>
  /\bnon? ?proxy|\bproxy ?(?:bypass|exclu)|\b(?:bypass|exclude) proxy\b/.test(wordsOf(setting));

/** An annotation's prefix does not count. */
export const isProse = (setting: string): boolean =>
  /^(?:description|summary|help|documentation|comment|notes)$/.test(wordsOf(setting.replace(/^.*\//, '')));

/** Whether it lists the names that a certificate is valid for. */
export const listsAltNames = (setting: string): boolean =>
  /\bsans?\b|alt ?names?\b|dns ?names?\b|^dns \d+$/.test(wordsOf(setting));

/** Whether it holds a name that goes into a certificate, or that one is checked against. */
export function isCertificateName(setting: string): boolean {
  const words = wordsOf(setting);
  return (
    listsAltNames(setting) ||
    /^(?:dns|cn|subj|addext|ext)$|\bcommon ?name/.test(words) ||
    /\b(?:cert(?! ?manager)|csr|m?tls|ssl).*(?:host|domain|name)/.test(words)
  );
}
