import { textOf } from '../../base/text-file.js';
import { escapeRegExp } from '../../base/text.js';
import type { Entry } from '../../chart/program.js';
import { call, constant, constantText } from '../../template/expression.js';
import type { Guard } from '../../template/predict.js';
import type { Route } from '../../template/routes.js';

/** As YAML that says true or leaves it to an action, or as the key of a dict. */
export const HOST_NETWORK = /(?<=^|[\s{,"])hostNetwork"?:[ \t]*(?:(?:true|True|yes|on)\b|["']?$)|^hostNetwork$/;

export const WORKLOAD_KINDS = ['Pod', 'Deployment', 'DaemonSet', 'StatefulSet', 'ReplicaSet', 'Job', 'CronJob'];

export const kindLine = (kind: string): string => String.raw`^kind:\s*["']?${escapeRegExp(kind)}\b`;

export const hasEgressPolicy = ({ file }: Entry): boolean =>
  /^kind:\s*"?NetworkPolicy/m.test(textOf(file)) && /egress/i.test(textOf(file));

export const anyOf = (patterns: string[]): RegExp =>
  new RegExp(patterns.map((pattern) => `(?:${pattern})`).join('|') || '(?!)', 'm');

/** In `hostNetwork: {{ value }}` and `dict "hostNetwork" value`, the value is one more condition. */
export function hostNetworkSwitch({ target, following: [next] }: Route): Guard[] {
  if (!next || !/hostNetwork"?:[ \t]*["']?$|^hostNetwork$/.test(constantText(target) ?? '')) return [];
  return [{ test: call('contains', constant('true'), next), holds: true }];
}
