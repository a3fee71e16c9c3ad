const fs = require('node:fs');
const path = require('node:path');
const v8 = require('node:v8');
const vm = require('node:vm');

// Helm needs the cores that inlining in the background would take, and V8 would let the heap grow to four times its use.
v8.setFlagsFromString('--no-turbo-inlining --heap-growing-percent=150');

/** @type {<T>(work: () => T) => T | undefined} The plugin's folder may be read-only. */
function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/**
 * Runs the bundle, and keeps V8's bytecode beside it: compiling takes longer than checking a small chart.
 * @type {(bundle: string) => void}
 */
module.exports = (bundle) => {
  const source = fs.readFileSync(bundle, 'utf8');
  // V8 itself compares no more than the length of the source.
  const cacheFile = `${bundle}.${process.version}-${process.arch}-${fs.statSync(bundle).mtimeMs}.bytecode`;
  const cachedData = attempt(() => fs.readFileSync(cacheFile));
  const script = new vm.Script(`(function (require, module, exports) {${source}\n})`, { filename: bundle, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.on('exit', () =>
      attempt(() => {
        const staged = path.join(path.dirname(bundle), `${process.pid}.bytecode`);
        fs.writeFileSync(staged, script.createCachedData());
        fs.renameSync(staged, cacheFile);
      }),
    );
  }
  const exported = { exports: {} };
  script.runInThisContext()(require, exported, exported.exports);
};
