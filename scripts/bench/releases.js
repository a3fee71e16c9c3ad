import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { stop } from '../lib/project.js';

/** @import { Stopwatch } from './stopwatch.js' */

/** Stands in for Helm, and keeps the values of each release's first render under NAMESPACE_NAME. */
const RECORDER = `#!/bin/sh
if [ "$1" = template ] && [ ! -e "$BENCH_VALUES/$5_$2" ]; then
  for word; do [ "$before" = -f ] && cp "$word" "$BENCH_VALUES/$5_$2" && break; before=$word; done
fi
exec "$BENCH_HELM" "$@"
`;

/**
 * The arguments of one plain `helm template` for each release that is checked: its own chart, as it lies on disk, and its values.
 * @type {(watch: Stopwatch, args: string[]) => string[][]}
 */
export function releaseTemplates({ scratch, helm, env }, args) {
  const [recorder, values] = [path.join(scratch, 'recorder'), path.join(scratch, 'values')];
  writeFileSync(recorder, RECORDER, { mode: 0o755 });
  mkdirSync(values);
  const reportFile = path.join(scratch, 'releases.json');
  spawnSync(helm, ['lint-dns', ...args, '--output', `json=${reportFile}`], {
    // Helm hands its plugins this as HELM_BIN.
    argv0: recorder,
    env: { ...env, BENCH_HELM: helm, BENCH_VALUES: values },
    stdio: 'ignore',
  });
  const recorded = readdirSync(values);
  if (!recorded.length) stop(`"helm lint-dns ${args.join(' ')}" rendered no release. Run it to see why.`);
  /** @type {{charts: {path: string, taken?: {from: string}[]}[]}} */
  const { charts } = JSON.parse(readFileSync(reportFile, 'utf8'));
  return recorded.map((file) => {
    const [namespace = '', name = ''] = file.split('_');
    const chart = charts.find((each) => each.path.endsWith(`#${namespace}/${name}`))?.taken?.[0]?.from;
    if (!chart) stop(`The chart of ${namespace}/${name} is not from --charts-from. Put it there.`);
    const schema = args.filter((arg) => arg === '--skip-schema-validation');
    const template = ['template', name, chart, '-n', namespace, '-f', path.join(values, file), ...schema];
    // A render that fails is quick, and would spoil the comparison.
    if (spawnSync(helm, template, { stdio: ['ignore', 'ignore', 'inherit'] }).status !== 0)
      stop(`Helm cannot render ${namespace}/${name} from its values alone. Exclude it in the config.`);
    return template;
  });
}
