import pLimit, { type LimitFunction } from 'p-limit';
import { lazy } from '../base/collections.js';
import { context } from '../base/context.js';
import { FatalError } from '../base/errors.js';
import { runProgram, type ProgramFailure } from './program.js';
import { Scratch, unwritableTemporaryFolder } from './scratch.js';

/** A Helm that was `stopped` has said nothing about the chart. */
export type HelmResult = { ok: true; stdout: string } | { ok: false; error: string; stopped: boolean };

export interface HelmOptions {
  /** By default, the run's HELM_BIN. */
  binary?: string;
  jobs: number;
  timeoutSeconds: number;
}

/** At Go's defaults, a short run spends much of its time collecting and profiling garbage, on the cores that others need. */
export const SHORT_LIVED_GO = { GOGC: 'off', GOMEMLIMIT: '256MiB', GOMAXPROCS: '1', GODEBUG: 'memprofilerate=0' };

/** Gives `work` a Helm whose processes and scratch folder end with it. If the run is aborted, it rejects with the signal's reason. */
export async function withHelm<T>(options: HelmOptions, work: (helm: Helm) => Promise<T>): Promise<T> {
  const { signal } = context();
  signal.throwIfAborted();
  const helm = new Helm(options);
  // Not all work waits for a program: it may wait for standard input.
  const aborted = new Promise<never>((_, reject) => helm.scratch.signal.addEventListener('abort', reject));
  return Promise.race([aborted, (async () => work(helm))()]).finally(() => {
    helm.close();
    signal.throwIfAborted();
  });
}

/** Starts Helm, at most `jobs` at a time across all charts. */
export class Helm {
  readonly scratch = Scratch.create();
  private readonly limit: LimitFunction;
  readonly binary: string;
  private readonly pluginlessEnv: NodeJS.ProcessEnv;
  readonly offlineEnv: NodeJS.ProcessEnv;

  constructor(private readonly options: HelmOptions) {
    const { env } = context();
    this.limit = pLimit(options.jobs);
    this.binary = options.binary ?? (env.HELM_BIN || 'helm');
    // Helm 3 prints other plugins' warnings among the manifests.
    this.pluginlessEnv = { HELM_PLUGINS: this.scratch.folder().root };
    // Helm spends a third of its start on loading kubectl's help, which it never shows. Little of that is in French.
    this.offlineEnv = { ...SHORT_LIVED_GO, ...env, ...this.pluginlessEnv, LC_MESSAGES: 'fr_FR.UTF-8' };
  }

  readonly version = lazy(async (): Promise<string> => {
    const result = await this.run(['version', '--short']);
    if (!result.ok) throw new FatalError(`"${this.binary} version" failed: ${result.error}. Install Helm 3.16 or later.`);
    return result.stdout.trim();
  });

  run(args: string[]): Promise<HelmResult> {
    return this.start(args, this.offlineEnv);
  }

  /** For a Helm that starts a program of the user's, which would inherit the settings that only speed Helm up. */
  runUntuned(args: string[]): Promise<HelmResult> {
    return this.start(args, this.pluginlessEnv);
  }

  /** For downloads, which may need the user's getter plugins. */
  runOnline(args: string[]): Promise<HelmResult> {
    return this.start(args, {});
  }

  /** Ends every process and removes the scratch folder. */
  close(): void {
    this.scratch.remove();
  }

  private async start(args: string[], env: NodeJS.ProcessEnv): Promise<HelmResult> {
    const options = { env: { ...env, HELM_DEBUG: 'false' }, timeoutSeconds: this.options.timeoutSeconds, scratch: this.scratch };
    const result = await this.limit(() => runProgram(this.binary, args, options));
    if (result.ok) return { ok: true, stdout: result.stdout };
    if (result.failure === 'missing' || result.failure === 'unstartable')
      throw new FatalError(
        `Cannot run "${this.binary}": ${result.reason}. Install Helm 3.16 or later, and put it on the PATH or in HELM_BIN.`,
      );
    if (result.stderr.includes(this.scratch.root) && /: no space left on device$/m.test(result.stderr))
      throw unwritableTemporaryFolder('the disk is full');
    const stop = whyStopped(result, options.timeoutSeconds);
    return { ok: false, error: stop ?? plainError(result.stderr), stopped: stop !== undefined };
  }
}

/** Go's runtime reports its own end without Helm's `Error:`, and a wrapper script turns a signal into a code above 128. */
function whyStopped({ failure, reason, code, signal, stderr }: ProgramFailure, seconds: number): string | undefined {
  if (failure === 'timeout') return `Helm did not finish within ${seconds} s. Raise --timeout if the chart needs longer.`;
  if (failure === 'overflow') return `${reason.replace(/^its/, "Helm's")}. Look for a loop that runs away.`;
  if (code === 1 && /^Error: /m.test(stderr)) return undefined;
  if (/out of memory|cannot allocate memory|failed to reserve/i.test(stderr))
    return 'Helm ran out of memory. Lower --jobs, or give it more.';
  if (signal !== null || (code ?? 0) > 128)
    return `Helm was ended by ${signal ?? `signal ${(code ?? 0) - 128}`}. If memory ran out, lower --jobs; then run again.`;
  const [panic] = /^panic: .*/m.exec(stderr) ?? [];
  if (panic) return `Helm crashed: ${panic}. That is a fault of Helm's: try another version of it.`;
  const [crash] = /^(?:fatal error|runtime(?:\/cgo)?|SIG[A-Z]+): .*/m.exec(stderr) ?? [];
  if (crash) return `Helm crashed: ${crash}. Run again, with fewer --jobs if the machine is short of memory or threads.`;
  const said = plainError(stderr);
  return `Helm ended with exit code ${code} and ${said ? `no error of its own: ${said}\n` : 'no message. '}Run again.`;
}

/** Helm's error, without its log lines and its advice about `--debug`. */
function plainError(stderr: string): string {
  const start = stderr.search(/^Error: /m);
  const text = stderr
    .slice(Math.max(start, 0))
    .replace(/^Error: /, '')
    .replace(/\n+Use --debug flag to render out invalid YAML\s*$/, '')
    .trim();
  return text.length > 2000 ? `${text.slice(0, 1400)} … ${text.slice(-500)}` : text;
}
