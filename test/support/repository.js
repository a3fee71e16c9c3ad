import { chart } from './charts.js';
import { serving, Workspace } from './workspace.js';

/** Packages each chart, given by its files, into `folder`. The sources lie where no other chart is beside them. */
export async function packageInto(workspace, folder, charts) {
  const sources = new Workspace(Object.assign({}, ...charts.map((files, index) => chart(files, `chart-${index}`))));
  const { status, said } = await sources.helm(
    'package',
    ...charts.map((_, index) => `chart-${index}`),
    '-d',
    workspace.path(folder),
  );
  if (status) throw new Error(said);
}

/** Serves the charts as a chart repository, from the folder `served`, while `work` runs. */
export async function withRepository(charts, work, options) {
  const workspace = new Workspace();
  await packageInto(workspace, 'served', charts);
  await workspace.helm('repo', 'index', 'served');
  await serving(workspace.path('served'), (url, requests) => work(workspace, url, requests), options);
}
