import { uniqueBy } from '../../base/collections.js';
import { textOf } from '../../base/text-file.js';
import { positionAt } from '../../base/text.js';
import type { Literal } from '../../chart/markers.js';
import type { ChartAnalysis } from '../../domain/analysis.js';
import type { Way } from '../../domain/literal-routes.js';
import { valuesBehind } from '../../domain/mentions.js';
import { isSurelyIdle } from '../../domain/use-in-source.js';
import { argsOf, type Expr } from '../../template/expression.js';
import { RouteFinder } from '../../template/routes.js';
import type { RenderLog } from '../render-log.js';
import type { Target } from '../target.js';
import type { TargetContext } from './context.js';

/** The literals of the chart that have not shown, and that would matter if they did. */
export function unseenLiterals(analysis: ChartAnalysis, { seen }: RenderLog): Literal[] {
  const { program, domains } = analysis;
  return program.markers.scannedFiles
    .flatMap((file) => (program.owners.has(file) ? program.markers.literalsIn(file) : []))
    .filter((literal) => !seen.has(literal) && !domains.probes.has(literal) && !domains.unrelated.has(literal))
    .filter((literal) => !valuesBehind(analysis, literal).length);
}

const labelOf = ({ text, file, offset }: Literal): string =>
  file ? `${text} at ${file.name}:${positionAt(textOf(file), offset).line}` : text;

export function literalTargets({ analysis, log }: TargetContext): Target[] {
  const { program, settings, compared, routes } = analysis;
  const isPrinted = ({ entry }: Way): boolean => !entry.isNotes || (settings.exploreNotes && entry.instance === program.root);
  const ofLiterals = unseenLiterals(analysis, log).flatMap((literal): Target[] => {
    const [ways = [], places = []] = [routes().ways, routes().places].map((map) => map.get(literal)?.filter(isPrinted));
    if (!(ways.length || places.length) || isSurelyIdle(literal)) return [];
    const label = labelOf(literal);
    if (ways.length) return [{ label, ways, isForLiteral: true, literal: compared.has(literal) ? undefined : literal }];
    const branches = branchesAround(literal, places).map((each) => ({ label, ways: each, isQuiet: true }));
    return [{ label, ways: places, isQuiet: true, isForLiteral: true }, ...branches];
  });
  const hidden = routes().hidden.filter(isPrinted);
  return [
    ...ofLiterals,
    ...hidden.map((way) => ({ label: 'a domain that is encoded or joined', ways: [way], isQuiet: true, isForLiteral: true })),
  ];
}

const MAX_BRANCHES = 16;

/** What a template sets aside may come out by a way that the formulas have lost: at a later action, or once a map is changed. */
function branchesAround({ file, offset }: Literal, [place]: Way[]): Way[][] {
  if (!place) return [];
  const { entry } = place;
  const isLaterAction = (expr: Expr): boolean =>
    expr.kind === 'print' && expr.site.source.file === file?.name && expr.site.start > offset && expr.of.kind !== 'value';
  const finder = new RouteFinder((expr) => isLaterAction(expr) || argsOf(expr, 'set') !== undefined, 'set-aside');
  const routes = uniqueBy(finder.from(entry.output), ({ guards }) => guards.at(-1)?.test);
  return routes.slice(0, MAX_BRANCHES).map(({ guards }) => [{ entry, guards }]);
}
