import path from 'node:path';
import { InputError, reasonOf } from '../base/errors.js';
import { LIMITS, mebibytes } from '../base/limits.js';
import {
  absolute,
  DANGLING,
  displayPath,
  kindOf,
  namesIn,
  readBytes,
  readUserFile,
  readUserText,
  realPath,
  statOf,
} from '../base/paths.js';
import type { TextFile } from '../base/text-file.js';
import { compareText, toUtf8 } from '../base/text.js';
import { unpackChart } from '../tools/archive.js';
import { parseHelmignore } from './helmignore.js';

/** A chart's files by their path inside it. */
export type Files = Map<string, TextFile>;

const SHRINK = 'Leave large files out with .helmignore.';

/** Counts what one chart takes, dependencies included. */
export class SizeBudget {
  private bytes = 0;
  private files = 0;

  constructor(private readonly chart: string) {}

  spend(name: string, bytes: number): void {
    this.bytes += bytes;
    if (bytes > LIMITS.fileBytes)
      throw new InputError(`${name} is larger than the ${mebibytes(LIMITS.fileBytes)} that Helm allows a file. ${SHRINK}`);
    if (this.bytes > LIMITS.chartBytes)
      throw new InputError(`${this.chart} is larger than the limit of ${mebibytes(LIMITS.chartBytes)}. ${SHRINK}`);
    if (++this.files > LIMITS.chartFiles)
      throw new InputError(`${this.chart} has more than the limit of ${LIMITS.chartFiles} files. ${SHRINK}`);
  }
}

/** Helm strips a byte order mark from any file, but reads UTF-16 only as values or metadata. */
function decode(inside: string, bytes: Buffer): Pick<TextFile, 'data' | 'encoding'> {
  const decoded = toUtf8(bytes);
  return decoded.encoding === 'utf8-bom' || /(?:values|Chart|requirements)\.yaml$/.test(inside)
    ? decoded
    : { data: bytes, encoding: 'utf8' };
}

/** The files that Helm would load from a chart folder. */
export function readChartFolder(folder: string, budget: SizeBudget): Files {
  const root = absolute(folder);
  const label = displayPath(root);
  const nameOf = (inside: string): string => (label === '.' ? inside : `${label}/${inside}`);
  const ignoreFile = path.join(root, '.helmignore');
  const isIgnored = parseHelmignore(kindOf(ignoreFile) === 'file' ? readUserText(ignoreFile, 'file') : '', nameOf('.helmignore'));
  const files: Files = new Map();

  const unreadable = (inside: string, reason: string): InputError =>
    new InputError(
      `Cannot read ${nameOf(inside)}: ${reason}. Helm needs every file and symlink of the chart: mend or remove it.`,
    );
  const attempt = <T>(inside: string, read: (disk: string) => T): T => {
    try {
      return read(path.join(root, inside));
    } catch (error) {
      throw unreadable(inside, reasonOf(error));
    }
  };

  const readFolder = (prefix: string, above: string[]): void => {
    const real = realPath(path.join(root, prefix));
    if (above.includes(real)) throw new InputError(`${nameOf(prefix)} is a symlink to a folder that holds it. Remove the loop.`);
    if (above.length > LIMITS.folderDepth)
      throw new InputError(`${label} nests folders deeper than the limit of ${LIMITS.folderDepth}. Flatten it.`);
    budget.spend(prefix, 0);
    for (const entry of attempt(prefix, namesIn)) {
      const inside = prefix + entry;
      const disk = path.join(root, inside);
      const kind = kindOf(disk);
      if (kind === 'dangling') throw unreadable(inside, DANGLING);
      if (entry === '.git' || isIgnored(inside, kind === 'folder')) continue;
      if (kind === 'folder') {
        readFolder(`${inside}/`, [...above, real]);
        continue;
      }
      if (kind === 'other')
        throw new InputError(`${nameOf(inside)} is not a regular file, and Helm cannot load it. List it in .helmignore.`);
      const size = statOf(disk)?.size ?? 0;
      budget.spend(nameOf(inside), size);
      files.set(inside, { name: nameOf(inside), disk, ...decode(inside, attempt(inside, readBytes)) });
    }
  };

  if (kindOf(root) === 'dangling') throw new InputError(`Cannot read ${label}: ${DANGLING}. Mend or remove it.`);
  readFolder('', []);
  return files;
}

export function readArchiveFile(file: string, label: string, budget: SizeBudget): Promise<Files> {
  if ((statOf(file)?.size ?? 0) > LIMITS.chartBytes)
    throw new InputError(`${label} is larger than the limit of ${mebibytes(LIMITS.chartBytes)}. ${SHRINK}`);
  return readChartArchive(readUserFile(file, 'archive', LIMITS.chartBytes), label, budget);
}

/** `outermost` is the archive that the user can see, when this one lies inside another. */
export async function readChartArchive(bytes: Buffer, label: string, budget: SizeBudget, outermost = label): Promise<Files> {
  const files: Files = new Map();
  for (const [inside, data] of [...(await unpackChart(bytes, label))].sort(([a], [b]) => compareText(a, b))) {
    budget.spend(`${label}/${inside}`, data.length);
    files.set(inside, { name: `${label}/${inside}`, archive: outermost, ...decode(inside, data) });
  }
  return files;
}
