import { builtin } from '../../src/template/access.ts';
import { Expander } from '../../src/template/expand.ts';
import { constant } from '../../src/template/expression.ts';
import { buildLibrary } from '../../src/template/library.ts';
import { ValueKey } from '../../src/template/value-key.ts';

/** The formula of one template, with no chart around it. */
export function formulaOf(text, defaults = {}) {
  const values = Object.assign(new ValueKey(), { isChartRoot: true });
  const scope = { values, constants: {}, files: () => new Map(), subcharts: new Map(), enabled: constant(true) };
  const expander = new Expander(buildLibrary(new Map([['app.yaml', { file: 'app.yaml', text }]])), defaults, () => false);
  return expander.file('app.yaml', builtin(scope, ''), constant(true));
}

export const worldOf = (values) => ({
  values,
  releaseName: 'myrelease',
  namespace: 'myns',
  kubeVersion: '1.34.0',
  apiVersions: [],
  isUpgrade: false,
});
