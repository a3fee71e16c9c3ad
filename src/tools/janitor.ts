import { spawn, type ChildProcess } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { alwaysCatchSignals, catchSignalsDuring } from '../base/interrupts.js';

/** Its input ends when we do, however that comes about. */
const SCRIPT = `read -r _
for file in "$FOLDER"/running/*; do kill -KILL "\${file##*/}"; done 2>/dev/null
command -p rm -rf -- "$FOLDER" 2>/dev/null || { command -p sleep 1; command -p rm -rf -- "$FOLDER"; }`;

/** A shell that outlives us if we are killed, to end our children and remove a folder. */
export class Janitor {
  private readonly shell?: ChildProcess;
  /** Holds an empty file for each child, named by its process id. */
  private readonly running: string;

  constructor(folder: string) {
    this.running = path.join(folder, 'running');
    mkdirSync(this.running);
    // A container's first process takes all others with it, and gets only the signals that it listens for.
    if (process.platform !== 'win32' && process.pid !== 1) {
      // Its own session spares it the terminal's Ctrl-C. It holds our standard error, so whoever reads that to its end finds all gone.
      this.shell = spawn('/bin/sh', ['-c', SCRIPT], {
        env: { FOLDER: folder },
        detached: true,
        stdio: ['pipe', 'ignore', 'inherit'],
      });
      this.shell.on('error', () => {}).unref();
    }
    if (this.shell?.pid === undefined) alwaysCatchSignals();
  }

  watch(child: ChildProcess): void {
    if (child.pid === undefined) return;
    const file = path.join(this.running, String(child.pid));
    child.once('exit', () => rmSync(file, { force: true }));
    catchSignalsDuring(child);
    writeFileSync(file, '');
  }

  dismiss(): void {
    if (this.shell?.pid !== undefined) this.shell.kill('SIGKILL');
  }
}
