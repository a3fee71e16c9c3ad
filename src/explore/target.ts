import { groupBy } from '../base/collections.js';
import { formatPath, type Path } from '../base/json.js';
import { positionAt } from '../base/text.js';
import type { Literal } from '../chart/markers.js';
import type { Entry } from '../chart/program.js';
import type { Way } from '../domain/literal-routes.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { constantText, type Expr, type Site } from '../template/expression.js';
import { miscountedFormat } from '../template/miscounted.js';
import type { Guard, Predictor } from '../template/predict.js';
import type { Route } from '../template/routes.js';
import type { ValuesSet } from '../values/values-set.js';

/** Something in a chart that a rule would want to see rendered. */
export interface Target {
  label: string;
  ways: Way[];
  /** Its marker tells whether it was reached. */
  literal?: Literal;
  /** It stands for a literal, with a marker to tell or without. */
  isForLiteral?: boolean;
  /** Otherwise, what its template's output must hold. Without one, any output will do. */
  sign?: Sign;
  /** Where to say that it was not explored. */
  origin?: { what: string } & ({ site: Site; offset: number } | { key: Path });
  /** It is a whole pod spec or resource, and no one field. */
  isWhole?: boolean;
  /** Made-up values would stand for the user's own here, and could hide the fault. */
  takesOnlySwitches?: boolean;
  /** Given a render of this target alone, what other targets' values must leave as it is, lest they mask its fault. */
  keeps?: KeptConditions;
  /** More of the same that seldom matters. It is asked for only after a shared render has shown a reason. */
  keepsIf?: {
    showsIn: (render: RenderedChart) => boolean;
    keeps: KeptConditions;
    /** What must be rendered beside it, going by all the renders so far. */
    needs: (renders: RenderedChart[]) => Guard[];
  };
  /** Only a render over this supplied set counts as showing it. */
  over?: ValuesSet;
  /** It gets no note where it is not reached. */
  isQuiet?: boolean;
}

export type KeptConditions = (alone: Predictor) => Guard[];

export interface Sign {
  /** Such as `hostNetwork: true`. */
  words: string;
  /** The whole run of text around them, which tells it from others with the same words. */
  context?: string;
}

/** What a finder says of the expression at the end of a route. */
export interface Description {
  /** As a message names it. */
  what: string;
  /** The text in it to point at. */
  written?: string;
  words?: string;
}

function originOf(expr: Expr, { what, written = what }: Description): Target['origin'] {
  if (expr.kind === 'value') return { what, key: expr.key.path };
  const site = expr.kind === 'constant' ? expr.site : miscountedFormat(expr);
  const index = site?.operand ? 0 : Math.max(constantText(expr)?.indexOf(written) ?? 0, 0);
  return site && { what, site, offset: site.start + index };
}

function labelOf(origin: Target['origin'], what: string): string {
  if (origin && 'key' in origin) return `${what} in the value ${formatPath(origin.key)}`;
  const { file, text = '' } = origin?.site.source ?? {};
  return origin && file ? `${what} at ${file}:${positionAt(text, origin.offset).line}` : what;
}

/** Whether its text lies in another file than the template that writes it. */
export const isIncluded = ({ origin, ways }: Target): boolean =>
  Boolean(origin && 'site' in origin && origin.site.source.file !== ways[0]?.entry.file.name);

/** Past these, the expansions of one helper's text in one template are one target, which any of them shows. */
const MAX_VARIANTS = { withSign: 40, withoutSign: 6 };

/** One target for each expression that the routes lead to. */
export function toTargets(entry: Entry, routes: Route[], describe: (target: Expr) => Description | string): Target[] {
  const targets = [...groupBy(routes, ({ target }) => target)].map(([target, group]): Target => {
    const described = describe(target);
    const description = typeof described === 'string' ? { what: described.replace(/^an? /, '') } : described;
    const { what, words } = description;
    const origin = originOf(target, description);
    return {
      label: labelOf(origin, what),
      ways: group.map(({ guards }) => ({ entry, guards })),
      sign: words === undefined ? undefined : { words, context: constantText(target) },
      origin,
    };
  });
  const placeOf = ({ label, origin }: Target): string => `${label} ${origin && 'offset' in origin ? origin.offset : ''}`;
  return [...groupBy(targets, placeOf).values()].flatMap((variants) => {
    const [first] = variants;
    const isTooMany = variants.length > (first.sign ? MAX_VARIANTS.withSign : MAX_VARIANTS.withoutSign);
    return isTooMany ? [{ ...first, ways: variants.flatMap(({ ways }) => ways) }] : variants;
  });
}
