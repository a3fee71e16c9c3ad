import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { NamespaceChoice } from '../lint/jobs.js';
import type { Helm } from '../tools/helm.js';
import type { Options } from './options.js';

/** The arguments of the Helm that started us, where the system tells them. */
function helmsArguments(): string[] {
  try {
    return process.platform === 'linux'
      ? readFileSync(`/proc/${process.ppid}/cmdline`, 'utf8').split('\0')
      : execFileSync('ps', ['-o', 'args=', '-p', String(process.ppid)], { encoding: 'utf8', stdio: 'pipe' }).split(/\s+/);
  } catch {
    return [];
  }
}

/** Helm takes `-n` for itself, and hands on one variable for the flag, the environment, the kubeconfig and none of them. */
async function isUsersOwn(helm: Helm, env: NodeJS.ProcessEnv): Promise<boolean> {
  if (!env.HELM_NAMESPACE) return false;
  if (env.HELM_PLUGIN_NAME && helmsArguments().some((word) => /^(?:-n|--namespace)(?:=|$)/.test(word))) return true;
  const kubeconfigs = await helm.run(['env', 'HELM_NAMESPACE', '--namespace=']);
  return !kubeconfigs.ok || kubeconfigs.stdout.trim() !== env.HELM_NAMESPACE;
}

/** The user's word beats the config, and the config beats the kubeconfig. */
export function namespaceChoice(options: Options, env: NodeJS.ProcessEnv): NamespaceChoice {
  const helms = env.HELM_NAMESPACE || 'default';
  let isOwn: Promise<boolean> | undefined;
  return async (helm, configured) => {
    if (options.namespace) return options.namespace;
    // An author's check stays out of `default`, where a name with that namespace written in would pass.
    if (helms === 'default' && !options.clusterDomain) return configured;
    return !configured || configured === helms || (await (isOwn ??= isUsersOwn(helm, env))) ? helms : configured;
  };
}
