import { devNull } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import { context } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { absolute } from '../base/paths.js';
import { SHORT_LIVED_GO, type Helm } from './helm.js';
import { runProgram } from './program.js';
import type { Scratch } from './scratch.js';

const COMMANDS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

const INSTALL = 'https://kubectl.docs.kubernetes.io/installation/kustomize/';

/** Starts the real kustomize, on folders that we have staged. Its plugins stay off. */
export class Kustomize {
  private readonly limit: LimitFunction;

  constructor(
    private readonly scratch: Scratch,
    private readonly options: { jobs: number; timeoutSeconds: number },
  ) {
    this.limit = pLimit(options.jobs);
  }

  /** The built YAML. Throws kustomize's own reason. */
  async build(folder: string, flags: string[] = [], moreEnv: NodeJS.ProcessEnv = {}): Promise<string> {
    // Staging leaves no remote base in; should one slip through, git refuses to clone it.
    const env = { ...SHORT_LIVED_GO, ...context().env, ...moreEnv, GIT_ALLOW_PROTOCOL: 'none', KUBECONFIG: devNull };
    const options = { env, timeoutSeconds: this.options.timeoutSeconds, scratch: this.scratch };
    for (const [program, verb] of COMMANDS) {
      const args = [verb, '--load-restrictor', 'LoadRestrictionsNone', ...flags, folder];
      const result = await this.limit(() => runProgram(program, args, options));
      if (result.ok) return result.stdout;
      if (result.failure === 'missing') continue;
      const said = result.reason.slice(Math.max(0, result.reason.search(/^error: /im))).replace(/^error: /i, '');
      throw new InputError(`${program} failed: ${said.slice(0, 1500)}`);
    }
    throw new InputError(`Neither kustomize nor kubectl is on the PATH.\nInstall either: ${INSTALL}`);
  }

  /** The same with `helmCharts`, whose charts must all be in the folder. */
  inflate(folder: string, { binary, offlineEnv }: Helm): Promise<string> {
    const command = /[\\/]/.test(binary) ? absolute(binary) : binary;
    const env = { ...offlineEnv, HELM_NAMESPACE: 'default', HELM_DEBUG: 'false', TMPDIR: folder };
    return this.build(folder, ['--enable-helm', '--helm-command', command], env).catch((error: Error) => {
      if (!/requires helm V3|unknown shorthand flag: 'c'/.test(error.message)) throw error;
      throw new InputError(`This kustomize cannot run Helm 4 for its helmCharts.\nInstall kustomize 5.8.1 or later: ${INSTALL}`);
    });
  }
}
