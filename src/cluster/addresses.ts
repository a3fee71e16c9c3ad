import { BlockList, isIP } from 'node:net';

/** The ranges that a cluster or its nodes can have: private, shared, link-local, loopback and reserved ones. */
export const INNER_BLOCKS = [
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  '169.254.0.0/16',
  '127.0.0.0/8',
  '192.0.2.0/24',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '240.0.0.0/4',
  'fc00::/7',
  'fe80::/10',
  '2001:db8::/32',
  '::1/128',
];

export function isInBlock(address: string, cidr: string): boolean {
  const [network = '', bits] = cidr.split('/');
  const version = isIP(network);
  const most = version === 4 ? 32 : 128;
  const prefix = Number(bits ?? most);
  if (!version || version !== isIP(address) || !Number.isInteger(prefix) || prefix < 0 || prefix > most) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const block = new BlockList();
  block.addSubnet(network, prefix, family);
  return block.check(address, family);
}

export const isPublicAddress = (address: string): boolean =>
  isIP(address) > 0 && !INNER_BLOCKS.some((cidr) => isInBlock(address, cidr));
