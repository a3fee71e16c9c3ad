import { asMap, getIn, lastKey, type Path } from '../../base/json.js';
import { lineStart, unique } from '../../base/text.js';
import type { Manifest } from '../../cluster/manifest.js';
import { referencesIn, type Reference } from '../../cluster/references.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import type { Sighting } from '../../names/sightings.js';
import { valueAt } from '../../template/expression.js';
import { parseTemplate } from '../../template/parser.js';
import { TemplateSyntaxError } from '../../template/tree.js';
import { assignmentsIn } from '../../values/changes.js';
import { keyPlaceOf } from '../code/field-phrase.js';
import { asOperand } from '../code/phrase.js';
import { placeAbove, portCode, spellAt, type CodePlace } from '../code/porting.js';
import { inFile } from '../code/source-edits.js';
import { levelsAt } from '../code/syntax.js';
import type { Comparison } from '../differences.js';
import { lineEndOf } from '../edits.js';
import { servicesLike } from '../mended-words.js';
import type { Plan, Refusal, RepairKind } from '../plan.js';
import { switchesOf } from './reference.js';

/** The lists of which an item can go without the rest. One that routes must not be left empty. */
const ROUTES = /^(?:paths|rules|routes|webhooks)$/;
const SETTINGS = /^(?:env|initContainers)$/;

/** Puts the Service's condition around a route, a variable, a waiting container or a test whose Service can be switched off. */
export const conditionRepair: RepairKind = {
  handles: ({ broken, severity }) => Boolean(broken?.resolves?.service && !broken.fails.service) && severity !== 'note',
  isUnsafe: true,
  plan({ broken }) {
    const service = broken?.resolves?.service;
    if (!broken?.resolves || !service) return [];
    const { fails, resolves } = broken;
    const { manifest } = fails.reference;
    const plans = unitsAround(fails.reference).flatMap((path): Plan[] => {
      const [first] = Object.keys(asMap(getIn(manifest.body, path)));
      const place = keyPlaceOf(fails.render, manifest, first ? [...path, first] : path);
      const condition = place && conditionAt(place, resolves, service, fails.render);
      const end = place && endOfUnit(place, path.length === 0);
      if (!place || !condition || !end) return [];
      const { text } = place.source;
      const start = lineStart(text, place.start);
      const [indent, eol] = [/^[ \t]*/.exec(text.slice(start))?.[0], lineEndOf(text)];
      const edits = inFile(fails.render, place.source, [
        { start, end: start, text: `${indent}{{- if ${condition} }}${eol}` },
        { start: end, end, text: `${eol}${indent}{{- end }}` },
      ]);
      const what = path.length
        ? `the part of ${manifest.kind}/${manifest.name} that names it`
        : `${manifest.kind}/${manifest.name}`;
      const remark = `Without Service/${service.name}, ${what} is now left out.`;
      return edits ? [{ edits, remark, ...proofOf(fails, resolves, service) }] : [];
    });
    return plans.length ? plans : 'it is not in an item or a resource that can be left out as a whole';
  },
};

/** The paths of what can be left out with the reference, the smallest first. The empty path is the whole resource. */
function unitsAround({ manifest, path, kind, host }: Reference): Path[] {
  const items = path.flatMap((step, depth) => {
    const list = String(path[depth - 1]);
    return typeof step === 'number' && (ROUTES.test(list) || SETTINGS.test(list)) ? [path.slice(0, depth + 1)] : [];
  });
  const isTest = /\btest/.test(String(getIn(manifest.body, ['metadata', 'annotations', 'helm.sh/hook'])));
  if (isTest) return [[]];
  if (kind !== 'host') return [...items.reverse(), []];
  const isOwnKey =
    path.length === 2 && /^(?:data|stringData)$/.test(String(path[0])) && !host?.passage.text.trim().includes('\n');
  return isOwnKey ? [path] : items.slice(-1);
}

/** Where the lines end that are indented below the one at `start`, with the blocks that open among them. */
function endOfUnit({ source: { text }, start }: CodePlace, isDocument: boolean): number | undefined {
  const from = lineStart(text, start);
  const indentOf = (line: string): number => line.search(/\S/);
  const lines = text.slice(from).split('\n');
  const isAction = (line: string): boolean => /^\s*(?:\{\{.*\}\}\s*)?$/.test(line) && !/\bn?indent\b/.test(line);
  const isOutside = (line: string): boolean =>
    isDocument ? line.startsWith('---') : !isAction(line) && indentOf(line) <= indentOf(lines[0] ?? '');
  const beyond = lines.findIndex((line, index) => index > 0 && isOutside(line));
  const own = lines.slice(0, beyond < 0 ? undefined : beyond);
  for (let count = own.findLastIndex((line) => !isAction(line)) + 1; count <= own.length; count++) {
    const unit = own.slice(0, count).join('\n').trimEnd();
    if (isBalanced(unit)) return from + unit.length;
  }
  return undefined;
}

function isBalanced(text: string): boolean {
  try {
    return Boolean(parseTemplate(text));
  } catch (error) {
    if (error instanceof TemplateSyntaxError) return false;
    throw error;
  }
}

/** The switch of the Service's dependency, or the conditions around the Service that read what was changed. */
function conditionAt(
  to: CodePlace,
  { render, reference }: Sighting,
  service: Manifest,
  failing: RenderedChart,
): string | undefined {
  const [on, off] = [render.set.world.values, failing.set.world.values];
  const switches = assignmentsIn(switchesOf(render, service, reference.manifest).offs).filter(
    ({ path }) => getIn(off, path) === false,
  );
  const changed = assignmentsIn([...render.set.changes, ...failing.set.changes]).filter(
    ({ path }) => getIn(on, path) !== getIn(off, path),
  );
  const from = keyPlaceOf(render, service, ['kind']);
  const levels = from && !switches.length ? levelsAt(from.source, from.start) : [];
  const around = levels.flatMap(({ node }, depth) => {
    if (!from || (node.type !== 'if' && node.type !== 'with')) return [];
    const code = portCode(node.pipeline.commands, placeAbove(from, levels, depth), to);
    return [code && (levels[depth + 1]?.nodes === node.body ? code : `not ${asOperand(code)}`)];
  });
  const telling = around.filter((code) => changed.some(({ path }) => code?.includes(lastKey(path))));
  const codes = unique([
    ...switches.map(({ path }) => spellAt(to, valueAt(render.analysis.program.keys.at(path)))),
    ...(telling.length ? telling : around),
  ]);
  if (!codes.length || !codes.every((code) => code !== undefined)) return undefined;
  return codes.length > 1 ? `and ${codes.map(asOperand).join(' ')}` : codes[0];
}

/** With the Service, the output stays. Without it, the reference is gone, and only its template has changed. */
function proofOf({ render, reference }: Sighting, resolves: Sighting, service: Manifest): Omit<Plan, 'edits'> {
  const { source } = reference.manifest;
  const countIn = ({ resources }: Comparison['after']): number =>
    referencesIn(resources).filter(({ manifest, name }) => manifest.source === source && name === reference.name).length;
  return {
    sets: () => [render.set, resolves.render.set],
    accountsFor: ({ manifest }, { before }) =>
      manifest.source === source && !servicesLike(before.resources, service).some(({ name }) => reference.name.includes(name)),
    objection({ before, after, differences }, set): Refusal | undefined {
      if (differences.some(({ path, after: now }) => now === 'null' && ROUTES.test(String(path.at(-1)))))
        return 'a resource would be left with no route';
      return set.name === render.set.name && countIn(after) >= countIn(before) && countIn(before) > 0
        ? 'with the edit, the name would still fail'
        : undefined;
    },
    judgesItself: true,
  };
}
