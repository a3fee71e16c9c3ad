import { groupBy, remember } from '../base/collections.js';
import { formatPath, startsWith } from '../base/json.js';
import { unique } from '../base/text.js';
import type { Program } from '../chart/program.js';
import { leavesByKey } from '../domain/literal-routes.js';
import { argsOf, childrenOf, eachExpr, keysIn, type Expr } from '../template/expression.js';
import type { Guard } from '../template/predict.js';
import { RouteFinder } from '../template/routes.js';
import type { ValueKey } from '../template/value-key.js';
import { identityOf } from './edited-chart.js';
import type { Edit } from './edits.js';

/** One way in which a render comes to read what an edit changes, to print it or to test it. */
export interface WayToEdit {
  /** A helper has one target for each dot that it is called with. */
  target: Expr;
  guards: Guard[];
  /** It reads the text of a value or a bundled file, which the edit changes before any `tpl` has run. */
  readsSource: boolean;
}

export interface WaysToEdits {
  of: (edit: Edit) => WayToEdit[];
  /** Whether it has more ways than were followed. */
  hasMore: (edit: Edit) => boolean;
}

const MAX_WAYS_THROUGH_ONE_PLACE = 400;

/** The edits of values, by each key of this chart that holds the value or a map around it. */
function editsByKey({ instances, keys, defaults }: Program, edits: Edit[]): Map<ValueKey, Edit[]> {
  const placed = edits.flatMap((edit) =>
    instances.flatMap(({ chart, prefix }) => {
      const { value } = edit;
      const file = chart.files.get('values.yaml');
      if (!value || !file || identityOf(file) !== identityOf(edit.file)) return [];
      return [{ edit, path: value[0] === 'global' ? value : [...prefix, ...value] }];
    }),
  );
  const byPath = groupBy(placed, ({ path }) => formatPath(path));
  const leaves = placed.length ? leavesByKey(keys, defaults, (_, at) => placed.some(({ path }) => startsWith(at, path))) : [];
  return new Map(
    [...leaves].map(([key, own]) => [key, own.flatMap(({ path }) => byPath.get(formatPath(path)) ?? []).map(({ edit }) => edit)]),
  );
}

/** Every way to the edits in `program`, which may be another chart that shares their files. */
export function waysToEdits(program: Program, edits: Edit[]): WaysToEdits {
  const byKey = editsByKey(program, edits);
  const byIdentity = groupBy(edits, ({ file }) => identityOf(file));
  const byFile = new Map([...program.files].map(([name, file]) => [name, byIdentity.get(identityOf(file))]));
  const editsAt = (expr: Expr): Edit[] | undefined => {
    if (expr.kind === 'value') return byKey.get(expr.key);
    const site = expr.kind === 'constant' || expr.kind === 'print' ? expr.site : undefined;
    const inFile = site?.source.file === undefined ? undefined : byFile.get(site.source.file);
    const touches = ({ start, end }: Edit): boolean =>
      site !== undefined && (start === end ? site.start <= start && start <= site.end : site.start < end && start < site.end);
    return inFile?.some(touches) ? inFile.filter(touches) : undefined;
  };
  const finder = new RouteFinder((expr) => editsAt(expr) !== undefined, 'evaluated');
  const ways = new Map<Edit, WayToEdit[]>();
  const visits = new Map<Expr, number>();
  const crowded: Expr[] = [];

  // The edited text itself decides such a guard, and the render shows how.
  const decided = new Map<Expr, boolean>();
  const isDecidedByEdit = (test: Expr): boolean =>
    remember(decided, test, () => finder.leads(test) && keysIn(test).every((key) => byKey.has(key)));

  const visit = (expr: Expr, guards: Guard[]): void => {
    if (!finder.leads(expr) || argsOf(expr, 'fail')) return;
    const count = (visits.get(expr) ?? 0) + 1;
    visits.set(expr, count);
    if (count > MAX_WAYS_THROUGH_ONE_PLACE) return void crowded.push(expr);
    const readsSource = expr.kind === 'value' || (expr.kind === 'constant' && isBundled(program, expr));
    for (const edit of editsAt(expr) ?? []) remember(ways, edit, () => []).push({ target: expr, guards, readsSource });
    if (expr.kind !== 'choice') return childrenOf(expr).forEach((child) => visit(child, guards));
    const { test, yes, no } = expr;
    // A map stays true whatever becomes of one text in it.
    if (test.kind !== 'value' || !test.key.children.size) visit(test, guards);
    for (const [arm, holds] of [
      [yes, true],
      [no, false],
    ] as const) {
      if (!finder.leads(arm) || guards.some((guard) => guard.test === test && guard.holds !== holds)) continue;
      visit(arm, isDecidedByEdit(test) ? guards : [...guards, { test, holds }]);
    }
  };
  for (const { output } of program.entries.values()) visit(output, []);

  const beyond = new Set<Edit>();
  eachExpr(unique(crowded), (expr) => editsAt(expr)?.forEach((edit) => beyond.add(edit)));
  return { of: (edit) => ways.get(edit) ?? [], hasMore: (edit) => beyond.has(edit) };
}

function isBundled({ files, owners }: Program, { site }: Expr & { kind: 'constant' }): boolean {
  const file = files.get(site?.source.file ?? '');
  const chart = file && owners.get(file);
  return [...(chart?.files ?? [])].some(([inside, each]) => each === file && !inside.startsWith('templates/'));
}
