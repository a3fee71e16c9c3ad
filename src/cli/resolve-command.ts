import type { CommandOptions } from '../api/flags.js';
import { InputError } from '../base/errors.js';
import { checkChart } from '../check/check.js';
import type { Cluster } from '../check/unit.js';
import type { Manifest } from '../cluster/manifest.js';
import { DEFAULT_DOMAIN, Resources } from '../cluster/resources.js';
import type { Hooks } from '../lint/hooks.js';
import { run } from '../lint/run.js';
import { clientIn, noSuchClient } from '../lookup/client.js';
import { lookUp } from '../lookup/look-up.js';
import { toJson } from '../report/escape.js';
import { lookUpText } from '../report/look-up.js';
import { statusLine, writeReports } from './streams.js';

function parseQuestion({ resolve, from, format = 'text' }: CommandOptions): { name: string; port?: number; from: string } {
  if (resolve === undefined) throw new InputError('--from says who looks a name up. Add --resolve NAME.');
  if (from === undefined)
    throw new InputError('--resolve needs the workload that looks the name up. Add --from KIND/NAME, such as Deployment/web.');
  if (!/^[\w.]+\/[\w.-]+$/.test(from))
    throw new InputError(`--from takes KIND/NAME, such as Deployment/web, and got ${from}. Give the namespace with -n.`);
  if (format !== 'text' && format !== 'json')
    throw new InputError(`--resolve prints text or json, not ${format}. Drop --format.`);
  const [, name, port] = /^((?:[\w-]{1,63}\.)*[\w-]{1,63}\.?)(?::([1-9]\d{0,4}))?$/.exec(resolve) ?? [];
  if (!name || Number(port) > 65535)
    throw new InputError(
      '--resolve takes a host name, and a port if you like, as in db.data:5432. Leave out any scheme, login or path.',
    );
  return { name, port: port ? Number(port) : undefined, from };
}

/** Explains one look-up in place of the findings. Charts are rendered as they would be installed, beside any manifests. */
export async function resolveCommand(options: CommandOptions): Promise<'clean' | 'findings' | 'notChecked'> {
  const { from, ...question } = parseQuestion(options);
  const clusters = new Map<string, Pick<Cluster, 'resources' | 'clusterDomain'>>();
  const rendered: Manifest[] = [];
  const inspect: Hooks['inspect'] = {
    chart: async (job, loaded) => {
      const { report, renders } = await checkChart(
        { ...job, settings: { ...job.settings, explore: false, isInstallation: true } },
        loaded,
      );
      rendered.push(...(renders[0]?.resources.manifests ?? []));
      return report;
    },
    cluster: (cluster, destination) => void clusters.set(destination, cluster),
  };
  const onProgress = statusLine();
  const result = await run(options, { inspect, onProgress }).finally(() => onProgress(''));
  if (rendered.length) {
    const { resources, clusterDomain = options.clusterDomain } = clusters.get('') ?? {};
    clusters.set('', { resources: new Resources([...rendered, ...(resources?.manifests ?? [])], 'default'), clusterDomain });
  }
  const isUnchecked = result.charts.some((report) => report.isUnchecked);
  if (result.charts.some(({ problems }) => problems.length))
    writeReports({ ...result, findings: [] }, { ...options, format: undefined }, process.stderr);

  const accounts = [...clusters].flatMap(([destination, { resources, clusterDomain: domain = DEFAULT_DOMAIN }]) => {
    const pod = clientIn(resources, from, options.namespace);
    return pod ? [{ destination, ...lookUp({ resources, domain, pod, ...question }) }] : [];
  });
  if (!accounts.length)
    throw noSuchClient(
      [...clusters.values()].map(({ resources }) => resources),
      from,
      isUnchecked,
    );
  process.stdout.write(
    options.format === 'json' ? toJson(accounts) : accounts.map((each) => lookUpText(each, each.destination)).join('\n'),
  );
  if (accounts.every(({ outcome }) => outcome === 'answered')) return 'clean';
  // What could not be read may hold the answer.
  return isUnchecked || !accounts.some(({ outcome }) => outcome === 'failed') ? 'notChecked' : 'findings';
}
