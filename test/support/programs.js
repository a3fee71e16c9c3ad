import { loadChart } from '../../src/chart/load.ts';
import { buildProgram } from '../../src/chart/program.ts';
import { Helm } from '../../src/tools/helm.ts';
import { HELM } from './workspace.js';

/** Runs `work` on the formulas of the workspace's chart, with a Helm. */
export async function withProgram(workspace, work) {
  const helm = new Helm({ binary: HELM, jobs: 1, timeoutSeconds: 60 });
  try {
    const location = { kind: 'folder', label: 'chart', path: workspace.path('chart') };
    return await work(await buildProgram(helm, await loadChart({ helm, options: {} }, location)), helm);
  } finally {
    helm.close();
  }
}
