import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { buildSync } from 'esbuild';
import { filesIn, inRoot } from './project.js';

// The build runs in plain Node, which reads no TypeScript.
const [cases] = buildSync({
  entryPoints: [inRoot('src', 'rules', 'cases.ts')],
  bundle: true,
  format: 'esm',
  write: false,
}).outputFiles;
const { expandCases } = await import(`data:text/javascript,${encodeURIComponent(cases?.text ?? '')}`);

/** These check what users write, and their errors need the schema to suggest a word. */
const USER_FORMATS = ['config', 'rule', 'rule-branch', 'baseline'];

/** @type {(names: string[], schemas: Record<string, object>, verbose: boolean) => string} */
function validatorsOf(names, schemas, verbose) {
  const ajv = new Ajv2020({
    allErrors: true,
    verbose,
    strict: false,
    strictSchema: true,
    keywords: ['x-lint'],
    code: { source: true },
  });
  for (const name of names) ajv.addSchema(/** @type {object} */ (schemas[name]), `${name}.json`);
  return `((exports) => {${standaloneCode(ajv, Object.fromEntries(names.map((name) => [name, `${name}.json`])))}; return exports;})({})`;
}

/** @type {(version: string, buildId: string) => string} The source of the module `#compiled-schemas`. */
export function compileSchemas(version, buildId) {
  const names = filesIn('schemas').map((file) => file.replace(/\.json$/, ''));
  const schemas = Object.fromEntries(
    names.map((name) => [name, JSON.parse(readFileSync(inRoot('schemas', `${name}.json`), 'utf8'))]),
  );
  const rules = names.filter((name) => name.startsWith('rules/'));
  for (const name of rules) schemas[name] = expandCases(schemas[name]);
  const bundled = [...rules, ...names.filter((name) => name.startsWith('subjects/'))];
  return [
    `exports.version = ${JSON.stringify(version)};`,
    `exports.buildId = ${JSON.stringify(buildId)};`,
    `exports.schemas = JSON.parse(${JSON.stringify(JSON.stringify(Object.fromEntries(bundled.map((name) => [name, schemas[name]]))))});`,
    `exports.validators = { ...${validatorsOf(rules, schemas, false)}, ...${validatorsOf(USER_FORMATS, schemas, true)} };`,
  ].join('\n');
}
