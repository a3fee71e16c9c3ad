import { mkdirSync } from 'node:fs';
import { bundle } from './lib/bundle.js';
import { PLATFORMS } from './lib/platforms.js';
import { fromCaller, inRoot, readArguments, stop } from './lib/project.js';

const { values, positionals } = readArguments('npm run package -- [DIR] [--platform NAME]...', {
  platform: { type: 'string', multiple: true },
});
const names = PLATFORMS.map(({ name }) => name);
const platforms = (values.platform ?? names).map(
  (wanted) => PLATFORMS.find(({ name }) => name === wanted) ?? stop(`No platform "${wanted}". Choose from ${names.join(', ')}.`),
);
const target = positionals[0] ? fromCaller(positionals[0]) : inRoot('release');

await bundle();
// This needs the packages, which are there only now.
const { writeChecksums, writeExecutableArchive, writeNodeArchive } = await import('./lib/archives.js');
mkdirSync(target, { recursive: true });
const archives = [await writeNodeArchive(target)];
for (const platform of platforms) archives.push(await writeExecutableArchive(target, platform));
console.log([...archives, writeChecksums(target, archives)].join('\n'));
