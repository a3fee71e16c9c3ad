import { Minimatch } from 'minimatch';
import { InputError } from '../base/errors.js';

export type IsIgnored = (path: string, isFolder: boolean) => boolean;

const GO_GLOB = { dot: true, nobrace: true, noext: true, nonegate: true, nocomment: true };

/** Helm's rules, which are not git's: a `!` line ignores everything that it does not match. */
export function parseHelmignore(text: string, fileName: string): IsIgnored {
  const rules = [...text.split('\n'), 'templates/.?*'].flatMap((written, index) => {
    const line = written.trim();
    if (!line || line.startsWith('#')) return [];
    if (line.includes('**')) {
      throw new InputError(`${fileName}:${index + 1}: Helm does not accept "**" here. Write the pattern without it.`, {
        file: fileName,
        line: index + 1,
      });
    }
    const glob = line.replace(/^!|\/$/g, '');
    const pattern = new Minimatch(glob.replace(/^\//, ''), GO_GLOB);
    return [{ pattern, isNegated: line.startsWith('!'), foldersOnly: line.endsWith('/'), wholePath: glob.includes('/') }];
  });
  return (path, isFolder) => {
    const base = path.slice(path.lastIndexOf('/') + 1);
    return rules.some(({ pattern, isNegated, foldersOnly, wholePath }) => {
      const matches = (isFolder || !foldersOnly) && pattern.match(wholePath ? path : base);
      return matches !== isNegated;
    });
  };
}
