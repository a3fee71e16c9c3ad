import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { unique } from '../base/text.js';
import { allFiles, withFiles, type LoadedChart } from '../chart/chart.js';

/** The name under which `writeAtomically` lets a file's new text wait beside it. */
const STAGED = /(?:^|\/)\.lint-dns-[\da-f-]+\.tmp$/;

/** The chart without the staged files of a run that was killed, which Helm would render as templates. */
export function withoutLeftovers(loaded: LoadedChart): LoadedChart {
  return { ...loaded, top: withFiles(loaded.top, (files) => new Map([...files].filter(([inside]) => !STAGED.test(inside)))) };
}

export function removeLeftovers({ top }: LoadedChart): void {
  for (const folder of unique(allFiles(top).flatMap(([, { disk }]) => (disk ? [path.dirname(disk)] : [])))) {
    try {
      for (const name of readdirSync(folder)) if (STAGED.test(name)) rmSync(path.join(folder, name));
    } catch {
      // A folder that we cannot write is reported if a repair needs it.
    }
  }
}
