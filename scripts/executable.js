import { bundle } from './lib/bundle.js';
import { compile } from './lib/executable.js';
import { programFile, thisPlatform } from './lib/platforms.js';
import { fromCaller, inRoot, readArguments } from './lib/project.js';

const [file] = readArguments('npm run executable -- [FILE]', {}).positionals;
const platform = thisPlatform();

await bundle();
console.log(compile(platform, file ? fromCaller(file) : inRoot('release', programFile('helm-lint-dns', platform))));
