import { remember } from '../base/collections.js';
import type { Json, Path } from '../base/json.js';
import type { Expr } from './expression.js';

/** The step that stands for each element of a collection in a `range`. */
export const EACH = '\0each';

/** What a template does with a value. It tells what kind of value to make up. */
export type ValueUse = 'printed' | 'tested' | 'dumped' | 'number' | 'map' | 'list';

/** One key in the values that templates read. Together they form a tree of everything that is read. */
export class ValueKey {
  readonly children = new Map<string | number, ValueKey>();
  /** The one expression that reads it, so that identity tells equal ones. */
  readonly read = { kind: 'value' as const, key: this as ValueKey };
  readonly uses = new Set<ValueUse>();
  /** Constants that it is compared with, which are likely to be valid values. */
  readonly comparedWith = new Set<Json>();
  /** It is `.Values` of the chart or of a subchart. */
  isChartRoot = false;
  /** For such a key, what `.global` is. */
  globals?: Expr;

  constructor(
    readonly path: Path = [],
    readonly parent?: ValueKey,
  ) {}

  child(step: string | number): ValueKey {
    return remember(this.children, step, () => new ValueKey([...this.path, step], this));
  }

  at(path: Path): ValueKey {
    return path.reduce<ValueKey>((key, step) => key.child(step), this);
  }

  get root(): ValueKey {
    return this.parent?.root ?? this;
  }
}
