import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { errorCode } from '../base/errors.js';
import { unique } from '../base/text.js';
import { allFiles, withFiles, type LoadedChart } from '../chart/chart.js';

const STAGED = /(?:^|\/)\.lint-dns-(\d+)-\d+\.tmp$/;

/** The name under which a file's new text waits beside it. */
export const stagedName = (index: number): string => `.lint-dns-${process.pid}-${index}.tmp`;

/** The chart without the staged files of a run that was killed, which Helm would render as templates. */
export function withoutLeftovers(loaded: LoadedChart): LoadedChart {
  return { ...loaded, top: withFiles(loaded.top, (files) => new Map([...files].filter(([inside]) => !STAGED.test(inside)))) };
}

function isRunning(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

export function removeLeftovers({ top }: LoadedChart): void {
  for (const folder of unique(allFiles(top).flatMap(([, { disk }]) => (disk ? [path.dirname(disk)] : [])))) {
    try {
      for (const name of readdirSync(folder)) {
        const [, pid] = STAGED.exec(name) ?? [];
        if (pid && !isRunning(Number(pid))) rmSync(path.join(folder, name));
      }
    } catch {
      // A folder that we cannot write is reported if a repair needs it.
    }
  }
}
