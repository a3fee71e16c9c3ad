import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { InputError, reasonOf } from '../base/errors.js';
import { writeAtomically } from '../base/paths.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { encode } from '../base/text.js';

/** A run that is killed half way leaves a chart that renders: helpers come before their callers, and no template needs the new values. */
function turnOf({ name }: TextFile): number {
  const base = path.posix.basename(name);
  return base.startsWith('_') ? 0 : base === 'values.yaml' ? 2 : 1;
}

/**
 * Replaces all the files or none. Run it where no signal can come in between.
 * The edits of a chart rest on each other, so one file that changed since it was read stops them all.
 */
export function writeFiles(texts: Map<TextFile, string>): void {
  const targets = [...texts]
    .sort(([a], [b]) => turnOf(a) - turnOf(b))
    .map(([file, text]) => ({ file, text, disk: file.disk ?? '' }));
  const old = new Map<string, Buffer | undefined>();
  const replaced: string[] = [];
  let current: TextFile | undefined;
  try {
    for (const { file, disk } of targets) {
      current = file;
      old.set(disk, existsSync(disk) ? readFileSync(disk) : undefined);
      if (!(old.get(disk) ?? Buffer.alloc(0)).equals(encode(textOf(file), file.encoding)))
        throw new Error('it changed while the fix was being proved');
    }
    for (const { file, text, disk } of targets) {
      current = file;
      writeAtomically(disk, encode(text, file.encoding));
      replaced.unshift(disk);
    }
  } catch (error) {
    for (const disk of replaced) {
      const data = old.get(disk);
      if (data) writeAtomically(disk, data);
      else rmSync(disk);
    }
    throw new InputError(
      `Cannot write ${current?.name}: ${reasonOf(error)}. The chart is as it was; run --fix again once that is mended.`,
      current && { file: current.name },
    );
  }
}
