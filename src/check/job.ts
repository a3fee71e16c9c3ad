import type { Config } from '../config/config-file.js';
import type { Settings } from '../config/settings.js';
import type { PostRender } from '../render/experiment.js';
import type { Rule } from '../rules/rule.js';
import type { Helm } from '../tools/helm.js';

/** What the check of one chart runs with. */
export interface Job {
  helm: Helm;
  settings: Settings;
  config: Config;
  /** Without those that the config turns off. */
  rules: Rule[];
  /** Every id that an ignore may name. */
  ruleIds: string[];
  postRender?: PostRender;
}
