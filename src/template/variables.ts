import { unique } from '../base/text.js';
import { choice, NIL, type Expr } from './expression.js';

/** The variables in force at a point of a template, innermost last. */
export class Variables {
  private readonly names: string[] = ['$'];
  private values: Expr[];

  constructor(root: Expr) {
    this.values = [root];
  }

  /** What `$` is. */
  get root(): Expr {
    return this.values[0] ?? NIL;
  }

  get(name: string): Expr {
    return this.values[this.names.lastIndexOf(name)] ?? NIL;
  }

  declare(name: string, value: Expr): void {
    this.names.push(name);
    this.values.push(value);
  }

  assign(name: string, value: Expr): void {
    const index = this.names.lastIndexOf(name);
    if (index >= 0) this.values[index] = value;
  }

  visible(): [name: string, value: Expr][] {
    return unique(this.names).map((name) => [name, this.get(name)]);
  }

  /** Runs `block`, and forgets what it declared. */
  scoped<T>(block: () => T): T {
    const { length } = this.names;
    const result = block();
    this.names.length = this.values.length = length;
    return result;
  }

  /** Runs both arms. A variable that either assigns is a choice from then on. */
  fork(test: Expr, yes: () => Expr, no: () => Expr): Expr {
    const before = [...this.values];
    const yesOutput = this.scoped(yes);
    const afterYes = this.values;
    this.values = before;
    const noOutput = this.scoped(no);
    this.values = this.values.map((value, index) => choice(test, afterYes[index] ?? value, value));
    return choice(test, yesOutput, noOutput);
  }
}
