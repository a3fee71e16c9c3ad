import { context } from '../base/context.js';
import type { Helm } from '../tools/helm.js';
import type { Options } from './options.js';

/** The namespace to render in, given the config's. Nothing, if no one names any. */
export type NamespaceChoice = (helm: Helm, configured: string | undefined) => Promise<string | undefined>;

/** Helm hands a plugin one variable for the environment, the kubeconfig and neither of them. */
async function isFromEnvironment(helm: Helm, namespace: string): Promise<boolean> {
  const kubeconfigs = await helm.run(['env', 'HELM_NAMESPACE', '--namespace=']);
  return !kubeconfigs.ok || kubeconfigs.stdout.trim() !== namespace;
}

/** The user's word beats the config, and the config beats the kubeconfig. */
export function namespaceChoice(options: Options): NamespaceChoice {
  const helms = context().env.HELM_NAMESPACE;
  let isUsersWord: Promise<boolean> | undefined;
  return async (helm, configured) => {
    if (options.namespace) return options.namespace;
    if (!helms || helms === 'default') return configured;
    return !configured || configured === helms || (await (isUsersWord ??= isFromEnvironment(helm, helms))) ? helms : configured;
  };
}
