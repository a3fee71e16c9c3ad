import { groupBy } from '../base/collections.js';
import { unique } from '../base/text.js';
import { upstreamGroups } from './host-names.js';
import type { Passage } from './passages.js';
import { passagesReadBy } from './pod-inputs.js';
import type { Resources } from './resources.js';
import { matchesInCode } from './text-context.js';

/** A word of the config, and the passage in which it is written. */
interface Written {
  text: string;
  passage: Passage;
}

/** What `set` or `map` gives to a variable. */
interface Assignment extends Written {
  variable: string;
  /** Where a `set` stands. A `map` holds everywhere. */
  index?: number;
}

const MAX_NESTING = 4;
const MAX_VALUES = 64;
const HOST = /^(?:\w+:\/\/)?([\w.-]+)(?:$|[:/]|\$(?:request_uri|uri|is_args|\d))/;

/** The names that nginx asks its `resolver` for: an upstream that holds a variable, or a `server` marked `resolve`. */
export function nginxLookups(resources: Resources, passages: Passage[]): Written[] {
  const withResolver = new Set(passages.filter(({ text }) => matchesInCode(text, /\bresolver\s+[^\s;]+[^;\n]*;/g).length));
  if (!withResolver.size) return [];
  const configs = [
    ...groupBy(passages, ({ manifest }) => manifest).values(),
    ...resources.pods.map((pod) => passagesReadBy(resources, pod)),
  ];
  const found = configs.filter((config) => config.some((passage) => withResolver.has(passage))).flatMap(lookupsIn);
  return [...groupBy(found, ({ passage }) => passage)].flatMap(([passage, names]) =>
    unique(names.map(({ text }) => text)).map((text) => ({ text, passage })),
  );
}

/** `config` is the files that one nginx reads. */
function lookupsIn(config: Passage[]): Written[] {
  const assignments = groupBy(config.flatMap(assignmentsIn), ({ variable }) => variable);
  const groups = new Set(config.flatMap(({ text }) => upstreamGroups(text)));
  const targets = config.flatMap((passage) => [
    ...matchesInCode(passage.text, /\b(?:proxy|grpc|fastcgi|uwsgi)_pass\s+["']?([^\s;"']*\$[^\s;"']*)/g).flatMap(
      ({ 1: text = '', index }) => expand({ text, passage }, (name) => inForce(assignments.get(name) ?? [], passage, index)),
    ),
    ...matchesInCode(passage.text, /\bserver\s+([^\s;]+)[^;\n]*\sresolve\b/g).map(([, text = '']) => ({ text, passage })),
  ]);
  return targets.flatMap(({ text, passage }) => {
    const host = HOST.exec(text)?.[1];
    return host && !groups.has(host) ? [{ text: host, passage }] : [];
  });
}

function assignmentsIn(passage: Passage): Assignment[] {
  const sets = matchesInCode(passage.text, /\bset\s+\$(\w+)\s+["']?([^\s;"']+)/g).map(
    ({ 1: variable = '', 2: text = '', index }) => ({ variable, text, passage, index }),
  );
  const maps = matchesInCode(passage.text, /\bmap\s+\S+\s+\$(\w+)\s*\{((?:\{[^{}]*\}|[^{}])*)\}/g).flatMap(
    ([, variable = '', body = '']) =>
      matchesInCode(body, /(?<![^\s;])(?!include\b)[^\s;]+[ \t]+["']?([^\s;"']+)["']?\s*;/g).map(([, text = '']) => ({
        variable,
        text,
        passage,
      })),
  );
  return [...sets, ...maps];
}

/** The last `set` above a directive, or else what the maps give. */
function inForce(assignments: Assignment[], passage: Passage, at: number): Assignment[] {
  const set = assignments.findLast((each) => each.passage === passage && each.index !== undefined && each.index < at);
  return set ? [set] : assignments.filter(({ index }) => index === undefined);
}

/** Each text that the target can become. It counts as written where its host starts. */
function expand(target: Written, valuesOf: (variable: string) => Written[], depth = 0): Written[] {
  const variable = [...target.text.matchAll(/\$\{?(\w+)\}?/g)].find(([, name = '']) => valuesOf(name).length);
  if (!variable || depth >= MAX_NESTING) return [target];
  const [before, after] = [target.text.slice(0, variable.index), target.text.slice(variable.index + variable[0].length)];
  const startsHost = /^(?:\w+:\/\/)?$/.test(before);
  return valuesOf(variable[1] ?? '')
    .slice(0, depth ? MAX_NESTING : MAX_VALUES)
    .flatMap(({ text, passage }) =>
      expand({ text: before + text + after, passage: startsHost ? passage : target.passage }, valuesOf, depth + 1),
    );
}
