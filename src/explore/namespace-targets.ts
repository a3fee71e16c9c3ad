import { formatPath, getIn, lastKey } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { lineAround } from '../base/text.js';
import type { Entry, Program } from '../chart/program.js';
import { isNamespaceOverride } from '../sourcemap/template-provenance.js';
import { call, constant, constantText, valueAt } from '../template/expression.js';
import { RouteFinder, type Route } from '../template/routes.js';
import { toTargets, type Target } from './target.js';

const OTHER_NAMESPACE = 'otherns';

const ignoresOverride = (line: string): boolean =>
  line.includes('Release.Namespace') && !/namespaceOverride|forceNamespace/.test(line);

/** Whether some Service or name may stay in the release's namespace even when the override is set. */
function mayIgnoreOverride({ loaded }: Program): boolean {
  return [...loaded.top.files].some(([inside, file]) => {
    const text = /^(?:templates\/(?!NOTES)|values\.yaml$|files\/)/.test(inside) ? textOf(file) : '';
    const isService = /^kind:\s*"?Service\b/m.test(text);
    const placesServices = isService || /^kind:\s*"?(?:APIService|\w+WebhookConfiguration)/m.test(text);
    const matters = (line: string): boolean =>
      inside.endsWith('.tpl') || /\.svc|:=/.test(line) || (placesServices && line.includes('namespace:'));
    const lines = text.includes('Release.Namespace') ? text.split('\n').filter(ignoresOverride) : [];
    return (isService && !/^\s+namespace:/m.test(text)) || lines.some(matters);
  });
}

/** Under an override, a name that is built on the release's namespace may miss its Service. */
export function namespaceTargets(program: Program, entries: Entry[]): Target[] {
  const own = entries.filter(({ instance }) => instance === program.root);
  const overrides = [program.keys, program.keys.child('global')]
    .flatMap(({ children }) => [...children.values()])
    .filter(({ path, uses }) => isNamespaceOverride(lastKey(path)) && uses.size);
  const key = overrides.find(({ path }) => getIn(program.defaults, path) !== undefined);
  if (!key || !mayIgnoreOverride(program)) return [];
  const isSet = { test: call('eq', valueAt(key), constant(OTHER_NAMESPACE)), holds: true };
  const label = `the value ${formatPath(key.path)}`;
  const finder = new RouteFinder(
    (expr) => /\.svc\b|^\s*service:\s*(?:name|namespace):/m.test(constantText(expr) ?? ''),
    'emitted',
  );
  const targets = own.flatMap((entry) => {
    const routes = finder.from(entry.output).map((route) => ({ ...route, guards: [...route.guards, isSet] }));
    return {
      all: routes.map(({ guards }) => ({ entry, guards })),
      suspects: toTargets(entry, routes.filter(followsReleaseNamespace), () => '.svc'),
    };
  });
  const ways = targets.flatMap(({ all }) => all);
  return ways.length ? [{ label, ways }, ...targets.flatMap(({ suspects }) => suspects)] : [];
}

/** Such a name is worth reaching wherever it is; for the others, one render with the override does. */
function followsReleaseNamespace({ target }: Route): boolean {
  const site = target.kind === 'constant' ? target.site : undefined;
  const line = site ? lineAround(site.source.text, site.start) : '';
  return line.includes('.svc') && ignoresOverride(line);
}
