import { spawn, type ChildProcess } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** Its input ends when we do, however that comes about. */
const SCRIPT = `read -r _
for file in "$FOLDER"/running/*; do kill -KILL "\${file##*/}"; done 2>/dev/null
command -p rm -rf -- "$FOLDER" 2>/dev/null || { command -p sleep 1; command -p rm -rf -- "$FOLDER"; }`;

/** Windows has no such shell, and a container's first process takes all others with it. */
export const CAN_HAVE_JANITOR = process.platform !== 'win32' && process.pid !== 1;

/** A shell that outlives us if we are killed, to end our children and remove a folder. So no signal has to be caught for that. */
export class Janitor {
  private readonly shell: ChildProcess;
  /** Holds an empty file for each child, named by its process id. */
  private readonly running: string;

  constructor(folder: string) {
    this.running = path.join(folder, 'running');
    mkdirSync(this.running);
    // Its own session spares it the terminal's Ctrl-C. It holds our standard error, so whoever reads that to its end finds all gone.
    this.shell = spawn('/bin/sh', ['-c', SCRIPT], {
      cwd: '/',
      env: { FOLDER: folder },
      detached: true,
      stdio: ['pipe', 'ignore', 'inherit'],
    });
    this.shell.on('error', () => {}).unref();
  }

  watch(child: ChildProcess): void {
    const file = path.join(this.running, String(child.pid));
    child.once('exit', () => rmSync(file, { force: true }));
    writeFileSync(file, '');
  }

  dismiss(): void {
    if (this.shell.pid !== undefined) this.shell.kill('SIGKILL');
  }
}
