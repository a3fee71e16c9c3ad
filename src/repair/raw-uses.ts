import { remember } from '../base/collections.js';
import { startsWith, type Path } from '../base/json.js';
import { mayHoldMarker, type Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import { stringsByKey } from '../domain/literal-routes.js';
import { encountersOf } from '../domain/value-access.js';
import { keysIn, type Expr } from '../template/expression.js';
import { Predictor, type Guard, type World } from '../template/predict.js';
import { RouteFinder } from '../template/routes.js';
import type { Repair } from './plan.js';

/**
 * The repairs that put an action into a default or a bundled file which some branch prints without `tpl`. Renders cannot take a branch
 * that asks the cluster, or whose condition we cannot solve, so this reads the formulas of the repaired chart.
 * `world` has that chart's defaults. A branch that they take is left to their render.
 */
export function printedRaw(before: Program, after: Program, world: World, repairs: Repair[]): Set<Repair> {
  const byLiteral = new Map(repairs.flatMap((repair): [Literal, Repair][] => (repair.literal ? [[repair.literal, repair]] : [])));
  const repairsIn = (text: string): Repair[] => before.markers.markersIn(text).flatMap((literal) => byLiteral.get(literal) ?? []);
  const inValues = stringsByKey(after.keys, before.defaults, (text) => mayHoldMarker(text) && repairsIn(text).length > 0);
  const inFiles = new Map<string, Repair[]>();
  const templates = templateFiles(before);
  for (const [literal, repair] of byLiteral) {
    const file = encountersOf(before, literal)[0]?.site.source.file;
    if (file && !templates.has(file)) remember(inFiles, file, () => []).push(repair);
  }
  if (!inValues.size && !inFiles.size) return new Set();

  const repairsOfFile = (expr: Expr): Repair[] | undefined =>
    expr.kind === 'constant' && expr.site && expr.site.source.text === expr.value
      ? inFiles.get(expr.site.source.file ?? '')
      : undefined;
  const finder = new RouteFinder(
    (expr) => (expr.kind === 'value' ? inValues.has(expr.key) : Boolean(repairsOfFile(expr))),
    'emitted',
  );
  const predictor = new Predictor(world);
  // As in a helper that calls `tpl` only if its argument holds an action.
  const isClosedBy = (guards: Guard[], path: Path): boolean =>
    guards.some(
      (guard) =>
        predictor.allows([guard]) === false &&
        keysIn(guard.test).length > 0 &&
        keysIn(guard.test).every((key) => startsWith(path, key.path)),
    );

  const routes = [...after.entries.values()].flatMap(({ output }) => finder.from(output));
  return new Set(
    routes
      .filter(({ guards }) => !predictor.allows(guards))
      .flatMap(({ target, guards }) => {
        if (target.kind !== 'value') return repairsOfFile(target) ?? [];
        return (inValues.get(target.key) ?? []).flatMap(({ path, text }) => (isClosedBy(guards, path) ? [] : repairsIn(text)));
      }),
  );
}

function templateFiles({ instances }: Program): Set<string> {
  return new Set(
    instances.flatMap(({ chart }) =>
      [...chart.files].flatMap(([inside, { name }]) => (inside.startsWith('templates/') ? [name] : [])),
    ),
  );
}
