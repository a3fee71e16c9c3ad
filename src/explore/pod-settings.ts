import { uniqueBy } from '../base/collections.js';
import type { Json } from '../base/json.js';
import type { Entry, Program } from '../chart/program.js';
import type { Subject } from '../facts/subject.js';
import type { Outcome } from '../render/experiment.js';
import { constantText, eachExpr, isTruthy, type Expr, type Site } from '../template/expression.js';
import { emittedChildren, RouteFinder, type Route } from '../template/routes.js';
import type { ValueKey } from '../template/value-key.js';
import { changeFlags, type Assignment } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import type { Planner } from './planner.js';

/** What users give these fields of a pod. Each takes several lines, as a template that indents only the first needs no more. */
const SAMPLES: Record<string, Json> = {
  dnsConfig: { nameservers: ['192.0.2.53'], options: [{ name: 'ndots', value: '2' }] },
  hostAliases: [{ ip: '192.0.2.1', hostnames: ['example.com'] }],
};

const OPENS_SETTING = /(?:^|\n)( *)(dnsConfig|hostAliases):\s*$/;

/** A DNS setting of a pod that a template copies from a value. */
interface Setting {
  entry: Entry;
  route: Route;
  name: string;
  key: ValueKey;
  site: Site;
}

/** Whether the action's own text shows that every line of the value comes out below the key. */
function isWellIndented({ source: { text }, start, end }: Site, keyIndent: number): boolean {
  const action = text.slice(start, end);
  const [, newline, width] = /\|\s*(n?)indent (\d+)\s*-?\}\}$/.exec(action) ?? [];
  if (width === undefined) return /\btoJson\b/.test(action);
  return Number(width) >= keyIndent && (Boolean(newline) || (text[start - 1] === '\n' && !action.startsWith('{{-')));
}

function dumpedKeyOf(print: Expr): ValueKey | undefined {
  const keys: ValueKey[] = [];
  eachExpr([print], (expr) => expr.kind === 'value' && expr.key.uses.has('dumped') && keys.push(expr.key), emittedChildren);
  return keys[0];
}

function doubtfulSettings({ entries }: Program): Setting[] {
  const finder = new RouteFinder((expr) => {
    const text = constantText(expr);
    return text !== undefined && /(?:dnsConfig|hostAliases):\s*$/.test(text.slice(-80));
  }, 'emitted');
  const own = [...entries.values()].filter(({ instance, isNotes }) => !instance.isVendored && !isNotes);
  const settings = own.flatMap((entry) =>
    finder.from(entry.output).flatMap((route): Setting[] => {
      const [, indent = '', name] = OPENS_SETTING.exec(constantText(route.target) ?? '') ?? [];
      const [next] = route.following;
      const key = next?.kind === 'print' && !isWellIndented(next.site, indent.length) ? dumpedKeyOf(next) : undefined;
      return name && key && next?.kind === 'print' ? [{ entry, route, name, key, site: next.site }] : [];
    }),
  );
  return uniqueBy(settings, ({ site }) => `${site.source.file} ${site.start}`);
}

/** The settings that break the YAML once their value is given. Helm says so: it renders the pod without the value, and fails with it. */
export async function unparsableSettings(
  program: Program,
  planner: Planner,
  render: (sets: ValuesSet[]) => Promise<(Outcome | undefined)[]>,
): Promise<Subject[]> {
  const subjects: Subject[] = [];
  for (const { entry, route, name, key, site } of doubtfulSettings(program)) {
    const { path, value } = planner.start.predictor.resolve(key);
    const file = program.files.get(site.source.file ?? '');
    const sample: Assignment = { kind: 'value', path, value: SAMPLES[name] ?? null, isMadeUp: true };
    // A default that is filled has been rendered, and shows which form the chart takes.
    const given = isTruthy(value) ? undefined : planner.adding(planner.start, [sample]);
    const attempt = given && planner.complete(given, route.guards);
    if (!attempt || !file) continue;
    const set = exploredSet(planner.base, attempt.changes);
    const [outcome] = await render([set]);
    if (!outcome || outcome.ok || !outcome.error.includes(`YAML parse error on ${entry.name}`)) continue;
    const others = attempt.changes.filter((change) => change !== sample);
    if (others.length && !(await render([exploredSet(planner.base, others)]))[0]?.ok) continue;
    const flags = changeFlags(set.changes, set.world).map(
      ([flag, word = '']) => `${flag} ${/["{ ]/.test(word) ? `'${word}'` : word}`,
    );
    const anchor = { file, offset: site.start, length: site.end - site.start };
    subjects.push({ kind: 'pod', anchor, facts: { unparsable: flags.join(' ') } });
  }
  return subjects;
}
