import path from 'node:path';
import { remember } from '../base/collections.js';
import { statOf } from '../base/paths.js';
import { nearest } from '../base/text.js';
import type { ChartLocation } from '../chart/chart.js';
import { Downloads, type DownloadOptions } from '../chart/downloads.js';
import { LocalCharts } from '../chart/local-charts.js';
import { ChartSupply, type SupplyOptions } from '../chart/supply.js';
import type { Job } from '../check/job.js';
import { mistakeAt } from '../config/checked-yaml.js';
import { listOf, type Config, type ConfigFinder } from '../config/config-file.js';
import { DEFAULTS, type Settings } from '../config/settings.js';
import { setsFromConfig } from '../config/values-sets.js';
import { loadRules } from '../rules/own-rules.js';
import { withHousekeeping, type Rule } from '../rules/rule.js';
import type { Helm } from '../tools/helm.js';
import type { NamespaceChoice } from './namespace.js';

/** The settings as the flags give them. The config fills in what they leave open. */
export interface FlagSettings extends Omit<Settings, 'namespace' | 'isNamespaceGiven'> {
  chooseNamespace: NamespaceChoice;
  sources: SupplyOptions & DownloadOptions;
  /** What holds for a missing dependency when neither a flag nor the config says. */
  missingByDefault: 'build' | 'fail';
}

/** A job, with where to get the charts for it. */
export interface ChartJob extends Job {
  supply: ChartSupply;
}

function chartsFromConfig({ file, folder, chartsFrom }: Config): string[] {
  return listOf(chartsFrom).map((written) => {
    const found = path.resolve(folder, written);
    if (statOf(found) || !file) return found;
    throw mistakeAt(file, ['chartsFrom'], `${written} does not exist. Paths start at the config file's folder.`);
  });
}

function checkRuleIds({ file, rules = {}, ignore = [] }: Config, ids: string[]): void {
  const named = [
    ...Object.keys(rules).map((id) => ({ id, at: ['rules', id] })),
    ...ignore.flatMap((entry, index) => listOf(entry.rule).map((id) => ({ id, at: ['ignore', index, 'rule'] }))),
  ];
  const unknown = named.find(({ id }) => !ids.includes(id));
  if (unknown && file)
    throw mistakeAt(file, unknown.at, `unknown rule "${unknown.id}". Did you mean "${nearest(unknown.id, ids)}"?`);
}

/** Joins the flags with each chart's config. */
export class Jobs {
  private readonly rules = new Map<Config, Promise<Rule[]>>();
  private shared?: { downloads: Downloads; local: LocalCharts };

  constructor(
    private readonly configs: ConfigFinder,
    private readonly rulesDirs: string[],
  ) {}

  configOf(chart?: ChartLocation): Config {
    return this.configs.for(
      !chart || chart.kind === 'remote' ? '.' : chart.kind === 'folder' ? chart.path : path.dirname(chart.path),
    );
  }

  /** The built-in and own rules, those that are off included. */
  rulesOf(config: Config): Promise<Rule[]> {
    return remember(this.rules, config, async () => {
      const rules = await loadRules([
        ...listOf(config.rulesDirs).map((folder) => path.resolve(config.folder, folder)),
        ...this.rulesDirs,
      ]);
      checkRuleIds(
        config,
        withHousekeeping(rules).map(({ id }) => id),
      );
      return rules;
    });
  }

  async for(helm: Helm, flags: FlagSettings, chart: ChartLocation): Promise<ChartJob> {
    const config = this.configOf(chart);
    const valuesSets = [...setsFromConfig(config, chart.kind === 'folder' ? chart.path : undefined), ...flags.valuesSets];
    // An author's check stays out of `default`, where a name with that namespace written in would pass.
    return this.with(helm, { ...flags, valuesSets }, config, flags.isInstallation ? 'default' : DEFAULTS.namespace);
  }

  /** For manifests, whose config is the nearest above `folder`. */
  forManifests(helm: Helm, flags: FlagSettings, folder: string): Promise<ChartJob> {
    return this.with(helm, flags, this.configs.for(folder), 'default');
  }

  private async with(
    helm: Helm,
    { sources, missingByDefault, chooseNamespace, ...flags }: FlagSettings,
    config: Config,
    defaultNamespace: string,
  ): Promise<ChartJob> {
    const rules = await this.rulesOf(config);
    const { downloads, local } = (this.shared ??= { downloads: new Downloads(helm, sources), local: new LocalCharts(helm) });
    const missing =
      sources.download || flags.skipMissingDependencies ? undefined : (config.missingDependencies ?? missingByDefault);
    const namespace = await chooseNamespace(helm, config.namespace);
    return {
      helm,
      config,
      settings: {
        ...flags,
        namespace: namespace ?? defaultNamespace,
        isNamespaceGiven: namespace !== undefined,
        domainKey: flags.domainKey ?? config.domainKey,
        hasBaseline: flags.hasBaseline || config.baseline !== undefined,
        skipMissingDependencies: flags.skipMissingDependencies || missing === 'skip',
      },
      rules: rules.filter(({ id }) => config.rules?.[id] !== 'off'),
      ruleIds: rules.map(({ id }) => id),
      supply: new ChartSupply(helm, downloads, local, {
        chartsFrom: [...sources.chartsFrom, ...chartsFromConfig(config)],
        download: missing === 'build' || missing === 'update' ? missing : sources.download,
      }),
    };
  }
}
