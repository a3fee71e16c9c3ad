import { InputError } from '../base/errors.js';
import { packChart } from './archive.js';
import { shownUrl, withoutLogins } from './credentials.js';
import type { Helm } from './helm.js';

const PRINTER = {
  'Chart.yaml': 'apiVersion: v2\nname: getter\nversion: 0.1.0\n',
  'templates/print.yaml': 'content: {{ .Values.content | b64enc | quote }}\n',
};

/** Whether Helm would hand this to a getter. One letter before the colon is a drive. */
export const isAddress = (name: string): boolean => /^[a-z][a-z\d+.-]+:\/\//i.test(name);

/** The bytes behind an address. Helm fetches them, so that its proxies, certificates and getter plugins apply. */
export async function fetchWithHelm(helm: Helm, address: string, what: string): Promise<Buffer> {
  const chart = helm.scratch.write(packChart(Object.entries(PRINTER)), '.tgz');
  const result = await helm.runOnline([
    'template',
    'getter',
    chart,
    '--set-file',
    `content=${address.replace(/[\\,]/g, '\\$&')}`,
  ]);
  if (result.ok) return Buffer.from(/^content: "(.*)"/m.exec(result.stdout)?.[1] ?? '', 'base64');
  const reason = withoutLogins(result.error.replace(/^failed parsing --set-file data: /, ''), {}, [address]);
  // With no getter for the scheme, Helm tries the address as a path.
  const advice = reason.startsWith('open ')
    ? `No plugin of Helm's reads ${address.slice(0, address.indexOf(':'))}:// addresses. Install one, or name a file.`
    : `${reason}\nCheck the address, and that "helm template -f" can read it.`;
  throw new InputError(`Cannot fetch the ${what} ${shownUrl(address)}: ${advice}`);
}
