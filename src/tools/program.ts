import { execFile, type ChildProcess, type ExecFileException } from 'node:child_process';
import { getPriority, setPriority } from 'node:os';
import { context } from '../base/context.js';
import { AbortedError, reasonOf } from '../base/errors.js';
import { LIMITS, mebibytes } from '../base/limits.js';
import { absolute } from '../base/paths.js';
import type { Scratch } from './scratch.js';

export interface ProgramOptions {
  cwd?: string;
  /** On top of the run's environment. */
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  timeoutSeconds?: number;
  /** The program ends when this folder is removed, and with us if we are killed. */
  scratch?: Scratch;
}

export interface ProgramFailure {
  ok: false;
  failure: 'missing' | 'unstartable' | 'timeout' | 'overflow' | 'exit';
  /** To follow "NAME failed: ". After an `exit`, what the program itself said. */
  reason: string;
  code: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

export type ProgramResult = { ok: true; stdout: string; bytes: Buffer; stderr: string } | ProgramFailure;

const DEFAULT_TIMEOUT_SECONDS = 300;

/** The one way to start another program. It rejects only when the run has ended. */
export function runProgram(program: string, args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
  const { cwd = '.', input, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, scratch } = options;
  const signal = scratch?.signal ?? context().signal;
  const settings = {
    cwd: absolute(cwd),
    env: { ...context().env, ...options.env },
    encoding: 'buffer',
    timeout: Math.ceil(timeoutSeconds * 1000),
    killSignal: 'SIGKILL',
    maxBuffer: LIMITS.outputBytes,
    windowsHide: true,
  } as const;
  return new Promise((resolve, reject) => {
    if (signal.aborted) return reject(new AbortedError());
    let child: ChildProcess;
    const abort = (): void => {
      child.kill('SIGKILL');
      // Its own children may hold these open.
      child.stdout?.destroy();
      child.stderr?.destroy();
    };
    const finish = (error: ExecFileException | null, bytes: Buffer, said: Buffer): void => {
      signal.removeEventListener('abort', abort);
      if (signal.aborted) return reject(new AbortedError());
      const output = { stdout: bytes.toString(), stderr: said.toString() };
      resolve(error ? { ...failureOf(error, output.stderr, timeoutSeconds), ...output } : { ok: true, bytes, ...output });
    };
    try {
      child = execFile(/[\\/]/.test(program) ? absolute(program) : program, args, settings, finish);
    } catch (error) {
      return finish(error as ExecFileException, Buffer.alloc(0), Buffer.alloc(0));
    }
    // Node would send the signal for a child that did not start to our whole process group.
    if (child.pid === undefined) return;
    signal.addEventListener('abort', abort);
    child.stdin?.on('error', () => {}).end(input);
    giveWay(child.pid);
    scratch?.tie(child);
  });
}

function failureOf(error: ExecFileException, stderr: string, seconds: number): Omit<ProgramFailure, 'stdout' | 'stderr'> {
  const { code, signal = null, killed } = error;
  const ending = { ok: false, code: typeof code === 'number' ? code : null, signal } as const;
  if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
    return { ...ending, failure: 'overflow', reason: `its output passed the limit of ${mebibytes(LIMITS.outputBytes)}` };
  if (typeof code === 'string')
    return { ...ending, failure: code === 'ENOENT' ? 'missing' : 'unstartable', reason: reasonOf(error) };
  if (killed) return { ...ending, failure: 'timeout', reason: `it did not finish within ${seconds} s` };
  return { ...ending, failure: 'exit', reason: stderr.trim() || `it ended with ${signal ?? `exit code ${code}`} and no message` };
}

/** Our one thread feeds every child, so it comes first where they want the same core. */
function giveWay(pid: number): void {
  try {
    setPriority(pid, Math.min(getPriority() + 5, 19));
  } catch {
    // It has ended already, or the system forbids it.
  }
}
