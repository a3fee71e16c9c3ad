import { InvalidArgumentError } from 'commander';
import { nearest } from '../base/text.js';
import type { Shard } from '../lint/options.js';
import { FORMATS, type Format } from '../report/formats.js';

export interface Output {
  format: Format;
  file: string;
}

const LABEL = '[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?';
export const DNS_NAME = `${LABEL}(?:\\.${LABEL})*`;
const MAX_TIMEOUT = 86_400;
const UNITS: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

export const collect = (value: string, previous: string[] = []): string[] => [...previous, value];

/** As in Helm, a comma parts several, and double quotes protect one. */
export const collectList = (value: string, previous: string[] = []): string[] => [
  ...previous,
  ...(value.match(/"(?:[^"]|"")*"(?=,|$)|[^,]+/g) ?? []).map((item) =>
    /^".*"$/s.test(item) ? item.slice(1, -1).replaceAll('""', '"') : item,
  ),
];

export function matching(
  pattern: string,
  advice: string,
  normalise = (value: string): string => value,
): (value: string) => string {
  return (value) => {
    if (!new RegExp(`^(?:${pattern})$`).test(normalise(value))) throw new InvalidArgumentError(advice);
    return normalise(value);
  };
}

const domainName = matching(DNS_NAME, 'Give a DNS name such as k8s.corp.example.', (value) =>
  value.toLowerCase().replace(/^\.|\.$/g, ''),
);

/** Domains by destination. One with none is under the empty name. */
export function domain(value: string, previous = new Map<string, string>()): Map<string, string> {
  const split = value.lastIndexOf('=');
  return new Map(previous).set(value.slice(0, Math.max(split, 0)), domainName(value.slice(split + 1)));
}

export const count = (value: string): number => Number(matching('[1-9]\\d{0,5}', 'Give a whole number above 0.')(value));

/** Plain seconds, or a duration as Helm takes one. */
export function seconds(value: string): number {
  const duration = /^[\d.]+$/.test(value) ? `${value}s` : value;
  const parts = [...duration.matchAll(/(\d+\.?\d*|\.\d+)(ns|[uµm]s|[smh])/gy)];
  const total = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
  if (!total || parts.map(([text]) => text).join('') !== duration)
    throw new InvalidArgumentError('Give a duration, as in 90, 90s or 5m0s.');
  return Math.min(total, MAX_TIMEOUT);
}

export function shard(value: string): Shard {
  const [index = 0, total = 0] = /^\d+\/\d+$/.test(value) ? value.split('/').map(Number) : [];
  if (index < 1 || index > total) throw new InvalidArgumentError('Give I/N with I from 1 to N, as in 2/4.');
  return { index, count: total };
}

export function output(value: string, previous: Output[] = []): Output[] {
  const [, name = '', file] = /^([^=]*)=(.+)$/s.exec(value) ?? [];
  const format = FORMATS.find((known) => known === name);
  if (!file) throw new InvalidArgumentError('Give FORMAT=FILE, as in sarif=dns.sarif. For standard output, use --format.');
  if (!format) throw new InvalidArgumentError(`Did you mean ${nearest(name, FORMATS)}? The formats are ${FORMATS.join(', ')}.`);
  return [...previous, { format, file }];
}
