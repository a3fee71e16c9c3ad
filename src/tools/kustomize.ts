import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import { errorCode, InputError, reasonOf } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { giveWay, SHORT_LIVED_GO } from './helm.js';
import type { Scratch } from './scratch.js';

const COMMANDS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

const NOT_INSTALLED =
  'Neither kustomize nor kubectl is on the PATH. Install either: https://kubectl.docs.kubernetes.io/installation/kustomize/';

/** Starts the real kustomize, on folders that we have staged. Its plugins stay off. */
export class Kustomize {
  private readonly limit: LimitFunction;
  private readonly missing = new Set<string>();

  constructor(
    private readonly scratch: Scratch,
    private readonly options: { jobs: number; timeoutSeconds: number },
  ) {
    this.limit = pLimit(options.jobs);
  }

  /** The built YAML. Throws kustomize's own reason. */
  build(folder: string): Promise<string> {
    return this.limit(async () => {
      for (const [program, verb] of COMMANDS) {
        const output = this.missing.has(program) ? undefined : await this.start(program, verb, folder);
        if (output !== undefined) return output;
        this.missing.add(program);
      }
      throw new InputError(NOT_INSTALLED);
    });
  }

  /** Undefined if there is no such program. */
  private start(program: string, verb: string, folder: string): Promise<string | undefined> {
    const { timeoutSeconds } = this.options;
    const options = {
      // Staging leaves no remote base in; should one slip through, git refuses to clone it.
      env: { ...SHORT_LIVED_GO, ...process.env, GIT_ALLOW_PROTOCOL: 'none', KUBECONFIG: devNull },
      timeout: timeoutSeconds * 1000,
      maxBuffer: LIMITS.outputBytes,
      windowsHide: true,
    };
    return new Promise((resolve, reject) => {
      const child = execFile(
        program,
        [verb, '--load-restrictor', 'LoadRestrictionsNone', folder],
        options,
        (error, stdout, stderr) => {
          if (!error) return resolve(stdout);
          if (errorCode(error) === 'ENOENT') return resolve(undefined);
          const said = stderr.slice(Math.max(0, stderr.search(/^error: /im))).replace(/^error: /i, '');
          const reason = error.killed ? `it did not finish within ${timeoutSeconds} s` : said.trim() || reasonOf(error);
          reject(new InputError(`${program} failed: ${reason.slice(0, 1500)}`));
        },
      );
      giveWay(child);
      this.scratch.tie(child);
    });
  }
}
