import { spawn, type ChildProcess } from 'node:child_process';
import { getPriority, setPriority } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import { lazy } from '../base/collections.js';
import { FatalError, reasonOf } from '../base/errors.js';
import { LIMITS, mebibytes } from '../base/limits.js';
import { absolute } from '../base/paths.js';
import { Scratch } from './scratch.js';

/** A Helm that was `stopped` has said nothing about the chart. */
export type HelmResult = { ok: true; stdout: string } | { ok: false; error: string; stopped: boolean };

export interface HelmOptions {
  binary: string;
  jobs: number;
  timeoutSeconds: number;
}

/** At Go's defaults, a short run spends much of its time collecting and profiling garbage, on the cores that others need. */
export const SHORT_LIVED_GO = { GOGC: 'off', GOMEMLIMIT: '256MiB', GOMAXPROCS: '1', GODEBUG: 'memprofilerate=0' };

/** Our one thread feeds every child, so it comes first where they want the same core. */
export function giveWay({ pid }: ChildProcess): void {
  try {
    if (pid) setPriority(pid, Math.min(getPriority() + 5, 19));
  } catch {
    // It has ended already, or the system forbids it.
  }
}

const MAX_STDERR = 64 * 1024;

/** Helm's error comes last, and a crash names its cause first. */
const withoutMiddle = (text: string): string =>
  text.length > MAX_STDERR ? `${text.slice(0, MAX_STDERR / 8)}\n${text.slice(-MAX_STDERR / 2)}` : text;

/** Starts Helm, at most `jobs` at a time across all charts. */
export class Helm {
  readonly scratch = Scratch.create();
  private readonly limit: LimitFunction;
  private readonly running = new Set<ChildProcess>();
  private readonly binary: string;
  private readonly pluginlessEnv: NodeJS.ProcessEnv;
  private readonly offlineEnv: NodeJS.ProcessEnv;

  constructor(private readonly options: HelmOptions) {
    this.limit = pLimit(options.jobs);
    this.binary = /[\\/]/.test(options.binary) ? absolute(options.binary) : options.binary;
    // Helm 3 prints other plugins' warnings among the manifests.
    this.pluginlessEnv = { ...process.env, HELM_DEBUG: 'false', HELM_PLUGINS: this.scratch.folder().root };
    // Helm spends a third of its start on loading kubectl's help, which it never shows. Little of that is in French.
    this.offlineEnv = { ...SHORT_LIVED_GO, ...this.pluginlessEnv, LC_MESSAGES: 'fr_FR.UTF-8' };
  }

  readonly version = lazy(async (): Promise<string> => {
    const result = await this.run(['version', '--short']);
    if (!result.ok) throw new FatalError(`"${this.options.binary} version" failed: ${result.error}. Install Helm 3.16 or later.`);
    return result.stdout.trim();
  });

  run(args: string[]): Promise<HelmResult> {
    return this.limit(() => this.start(args, this.offlineEnv));
  }

  /** For a Helm that starts a program of the user's, which would inherit the settings that only speed Helm up. */
  runUntuned(args: string[]): Promise<HelmResult> {
    return this.limit(() => this.start(args, this.pluginlessEnv));
  }

  /** For downloads, which may need the user's getter plugins. */
  runOnline(args: string[]): Promise<HelmResult> {
    return this.limit(() => this.start(args, { ...process.env, HELM_DEBUG: 'false' }));
  }

  /** Ends every process and removes the scratch folder. */
  close(): void {
    this.limit.clearQueue();
    for (const child of this.running) child.kill('SIGKILL');
    this.scratch.remove();
  }

  private start(args: string[], env: NodeJS.ProcessEnv): Promise<HelmResult> {
    return new Promise((resolve, reject) => {
      const child = spawn(this.binary, args, { env, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
      const chunks: Buffer[] = [];
      let size = 0;
      let stderr = '';
      let stopReason: string | undefined;
      const stop = (reason: string): void => {
        stopReason ??= reason;
        child.kill('SIGKILL');
        child.stdout.destroy();
        child.stderr.destroy();
      };
      const seconds = this.options.timeoutSeconds;
      const timer = setTimeout(
        () => stop(`Helm did not finish within ${seconds} s. Raise --timeout if the chart needs longer.`),
        seconds * 1000,
      );
      this.running.add(child);
      giveWay(child);
      this.scratch.tie(child);
      child.stdout.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size <= LIMITS.outputBytes) chunks.push(chunk);
        else stop(`Helm's output passed the limit of ${mebibytes(LIMITS.outputBytes)}. Look for a loop that runs away.`);
      });
      child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr = withoutMiddle(stderr + chunk)));
      child.on('error', (error) => {
        clearTimeout(timer);
        reject(
          new FatalError(
            `Cannot run "${this.options.binary}": ${reasonOf(error)}. Install Helm 3.16 or later, and put it on the PATH or in HELM_BIN.`,
          ),
        );
      });
      child.on('close', (code, signal) => {
        clearTimeout(timer);
        this.running.delete(child);
        if (stopReason) resolve({ ok: false, error: stopReason, stopped: true });
        else if (code === 0) resolve({ ok: true, stdout: Buffer.concat(chunks).toString() });
        else resolve(failureOf(code, signal, stderr));
      });
    });
  }
}

/** Go's runtime reports its own end without Helm's `Error:`, and a wrapper script turns a signal into a code above 128. */
function failureOf(code: number | null, signal: string | null, stderr: string): HelmResult {
  const stopped = (error: string): HelmResult => ({ ok: false, error, stopped: true });
  const hasSpoken = /^Error: /m.test(stderr);
  if (!hasSpoken && /out of memory|cannot allocate memory|failed to reserve/i.test(stderr))
    return stopped('Helm ran out of memory. Lower --jobs, or give it more.');
  if (signal !== null || (code ?? 0) > 128)
    return stopped(
      `Helm was ended by ${signal ?? `signal ${(code ?? 0) - 128}`}. If memory ran out, lower --jobs; then run again.`,
    );
  const crash = hasSpoken ? undefined : /^(?:fatal error|runtime(?:\/cgo)?|SIG[A-Z]+): .*/m.exec(stderr)?.[0];
  if (crash) return stopped(`Helm crashed: ${crash}. Run again, with fewer --jobs if the machine is short of memory or threads.`);
  const error = plainError(stderr);
  return error ? { ok: false, error, stopped: false } : stopped(`Helm ended with exit code ${code} and no message. Run again.`);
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
