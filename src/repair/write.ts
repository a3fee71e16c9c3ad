import { chmodSync, chownSync, existsSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { InputError, reasonOf } from '../base/errors.js';
import { statOf } from '../base/paths.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { encode } from '../base/text.js';
import { stagedName } from './leftovers.js';

interface Target {
  file: TextFile;
  real: string;
  /** Undefined for a new file. */
  old?: Buffer;
  staged: string;
}

function stage({ real, staged }: Target, data: Buffer): void {
  const stats = statOf(real);
  writeFileSync(staged, data, { flag: 'wx', mode: stats ? 0o600 : 0o666 });
  if (!stats) return;
  // Only root may give a file away, and only root's files need it.
  if (process.getuid?.() === 0) chownSync(staged, stats.uid, stats.gid);
  chmodSync(staged, stats.mode);
}

/**
 * Replaces all the files or none. Run it where no signal can come in between.
 * The edits of a chart rest on each other, so one file that changed since it was read stops them all.
 */
export function writeFiles(texts: Map<TextFile, string>): void {
  const targets: Target[] = [];
  const replaced: Target[] = [];
  let current: TextFile | undefined;
  try {
    for (const [file, text] of texts) {
      current = file;
      const disk = file.disk ?? '';
      const real = existsSync(disk) ? realpathSync(disk) : disk;
      const old = existsSync(real) ? readFileSync(real) : undefined;
      if (!(old ?? Buffer.alloc(0)).equals(encode(textOf(file), file.encoding)))
        throw new Error('it changed while the fix was being proved');
      const target = { file, real, old, staged: path.join(path.dirname(real), stagedName(targets.length)) };
      targets.push(target);
      stage(target, encode(text, file.encoding));
    }
    for (const target of targets) {
      current = target.file;
      renameSync(target.staged, target.real);
      replaced.push(target);
    }
  } catch (error) {
    for (const target of replaced.reverse()) restore(target);
    throw new InputError(
      `Cannot write ${current?.name}: ${reasonOf(error)}. The chart is as it was; run --fix again once that is mended.`,
      current && { file: current.name },
    );
  } finally {
    for (const { staged } of targets) if (existsSync(staged)) rmSync(staged);
  }
}

function restore(target: Target): void {
  if (!target.old) return rmSync(target.real);
  stage(target, target.old);
  renameSync(target.staged, target.real);
}
