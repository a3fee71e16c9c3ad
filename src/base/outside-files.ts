import { existsSync, lstatSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { remember } from './collections.js';
import { displayPath, foldersUpward, isInside, repositoryRoot } from './paths.js';

/** A file that a symlink reaches outside the repository. A pull request could point one at the job's credentials. */
export interface OutsideFile {
  /** As reports give it. */
  name: string;
  /** It is a part of a chart that is linked whole, which a `file://` dependency could name as well. */
  isOfLinkedChart: boolean;
}

/** Those of the files, given by their absolute paths, that lie in a repository only by way of a link. */
export function outsideFiles(files: Iterable<string>): OutsideFile[] {
  const here = repositoryRoot('.');
  const [real, roots] = [new Map<string, string>(), new Map<string, string | undefined>()];
  const realOf = (folder: string): string => remember(real, folder, () => realpathSync(folder));
  return [...files].flatMap((file) => {
    const folder = path.dirname(file);
    // A linked folder may be a repository of its own.
    const root = remember(roots, folder, () => (here && isInside(here, folder) ? here : repositoryRoot(folder)));
    if (!root || !existsSync(file)) return [];
    const target = lstatSync(file).isSymbolicLink() ? realpathSync(file) : path.join(realOf(folder), path.basename(file));
    if (isInside(realOf(root), target)) return [];
    const chart = foldersUpward(folder).find((above) => existsSync(path.join(above, 'Chart.yaml')));
    return [{ name: displayPath(file), isOfLinkedChart: chart !== undefined && isInside(realOf(chart), target) }];
  });
}

export const describeLink = ({ name }: OutsideFile): string => `${name} is a symlink to a file outside the repository`;
