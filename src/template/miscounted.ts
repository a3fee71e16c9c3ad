import { constantText, type Expr, type Site } from './expression.js';
import { FORMAT_VERB } from './functions.js';

/** What Go prints for a verb without an argument, and for an argument without a verb. */
export const MISCOUNT = /%!\w?\((?:MISSING|EXTRA)/;

/** The format of a `printf` that writes a Service's name with too few or too many arguments. */
export function miscountedFormat(expr: Expr): Site | undefined {
  const [format, ...args] = expr.kind === 'call' && expr.name === 'printf' ? expr.args : [];
  const text = format && constantText(format);
  // A verb with an index or a star takes any number of arguments.
  if (format?.kind !== 'constant' || !text?.includes('.svc') || /%[-+# 0.\d]*[[*]/.test(text)) return undefined;
  const verbs = (text.match(FORMAT_VERB) ?? []).filter((verb) => verb !== '%%');
  return verbs.length === args.length ? undefined : format.site;
}
