/** The flags of `helm pull` that say who asks. */
export interface Login {
  username?: string;
  password?: string;
  passCredentials?: boolean;
}

/** An address without its user, password and query, which may hold a token. Other text stays as it is. */
export const shownUrl = (address: string): string =>
  address.includes('://') ? address.replace(/(?<=:\/\/)[^/]*@/g, '').replace(/\?.*/s, '') : address;

/** Helm's error without what would let a reader log in. Helm quotes addresses whole, and a server may echo what it was sent. */
export function withoutLogins(error: string, { password }: Login, addresses: string[]): string {
  const shown = addresses
    .filter(Boolean)
    .reduce((text, address) => text.replaceAll(address, () => shownUrl(address)), error)
    .replace(/\b[a-z][\w+.-]*:\/\/[^\s"]+/gi, shownUrl);
  return password ? shown.replaceAll(password, '***') : shown;
}
