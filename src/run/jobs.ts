import path from 'node:path';
import { remember } from '../base/collections.js';
import { nearest } from '../base/text.js';
import type { ChartLocation } from '../chart/chart.js';
import { mistakeAt } from '../config/checked-yaml.js';
import { listOf, type Config, type ConfigFinder } from '../config/config-file.js';
import { DEFAULTS, type Settings } from '../config/settings.js';
import { setsFromConfig } from '../config/values-sets.js';
import type { Helm } from '../helm/process.js';
import { loadRules } from '../rules/own-rules.js';
import { withHousekeeping, type Rule } from '../rules/rule.js';
import type { Job } from './job.js';

/** The settings as the flags give them. The config may still name a namespace, and more sets. */
export type FlagSettings = Omit<Settings, 'namespace'> & { namespace?: string };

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

  async for(helm: Helm, flags: FlagSettings, chart: ChartLocation): Promise<Job> {
    const config = this.configOf(chart);
    const valuesSets = [...setsFromConfig(config, chart.kind === 'folder' ? chart.path : undefined), ...flags.valuesSets];
    return this.with(helm, { ...flags, valuesSets }, config, DEFAULTS.namespace);
  }

  /** For manifests, whose config is the nearest above `folder`. */
  forManifests(helm: Helm, flags: FlagSettings, folder: string): Promise<Job> {
    return this.with(helm, flags, this.configs.for(folder), 'default');
  }

  private async with(helm: Helm, flags: FlagSettings, config: Config, defaultNamespace: string): Promise<Job> {
    const rules = await this.rulesOf(config);
    return {
      helm,
      config,
      settings: { ...flags, namespace: flags.namespace ?? config.namespace ?? defaultNamespace },
      rules: rules.filter(({ id }) => config.rules?.[id] !== 'off'),
      ruleIds: rules.map(({ id }) => id),
    };
  }
}
