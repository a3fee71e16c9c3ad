import { argsOf, constantText, type Expr, type Site } from './expression.js';
import { verbsIn } from './functions.js';

/** What Go prints for a verb without an argument, and for an argument without a verb. */
export const MISCOUNT = /%!\w?\((?:MISSING|EXTRA)/;

/** The format of a `printf` that writes a Service's name with too few or too many arguments. */
export function miscountedFormat(expr: Expr): Site | undefined {
  const [format, ...args] = argsOf(expr, 'printf') ?? [];
  const text = constantText(format);
  // A verb with an index or a star takes any number of arguments.
  if (format?.kind !== 'constant' || !text?.includes('.svc') || /%[-+# 0.\d]*[[*]/.test(text)) return undefined;
  return verbsIn(text).length === args.length ? undefined : format.site;
}
