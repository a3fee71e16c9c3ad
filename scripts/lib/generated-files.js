import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { createCommand } from '../../src/api/flags.ts';
import { explainRule } from '../../src/report/rule-docs.ts';
import { BUILT_IN_RULES, withHousekeeping } from '../../src/rules/rule.ts';
import { factTypes } from './fact-types.js';
import { filesIn, inRoot } from './project.js';

/** @type {(source: string) => string} */
const notice = (source) => `<!-- Made by "npm run docs" from ${source}. Edit those. -->`;

/** @type {() => string} */
function rulesPage() {
  const rules = withHousekeeping(BUILT_IN_RULES);
  const table = rules.map(({ id, severity, title }) => `| [${id}](#${id}) | ${severity} | ${title} |`);
  const intro =
    '`helm lint-dns --explain RULE` prints one of these. To change a level or turn a rule off, see [configuration](configuration.md).';
  return [
    `# Rules\n\n${notice('schemas/rules')}\n\n${intro}\n`,
    ['| Rule | Level | Finds |', '|---|---|---|', ...table, ''].join('\n'),
    ...rules.map(explainRule),
  ].join('\n');
}

/** @type {(properties: Record<string, any>, prefix?: string) => string[]} */
function factRows(properties = {}, prefix = '') {
  return Object.entries(properties).flatMap(([name, fact]) => {
    const type = fact.enum?.map((/** @type {string} */ value) => `\`${value}\``).join(', ') ?? [fact.type].flat().join(' or ');
    return [
      `| \`${prefix}${name}\` | ${type} | ${fact.description.replaceAll('<', '\\<')} |`,
      ...factRows(fact.properties, `${prefix}${name}.`),
      ...factRows(fact.items?.properties, `${prefix}${name}[].`),
    ];
  });
}

/** @type {() => string} */
function subjectsPage() {
  const sections = filesIn('schemas/subjects').map((file) => {
    const { title, description, properties } = JSON.parse(readFileSync(inRoot('schemas', 'subjects', file), 'utf8'));
    return [
      `## ${title}`,
      '',
      description,
      '',
      ...(properties ? ['| Fact | Type | Meaning |', '|---|---|---|', ...factRows(properties), ''] : []),
    ].join('\n');
  });
  return [
    `# Subjects\n\n${notice('schemas/subjects')}\n\nWhat [a rule](own-rules.md) is given. A fact that does not apply is absent.\n`,
    ...sections,
  ].join('\n');
}

/** @type {() => string} */
function completion() {
  const flags = createCommand().options.flatMap(({ short, long }) =>
    [short, long].filter((flag) => flag !== undefined).map((flag) => flag.replace(/^-+/, '')),
  );
  // Helm completes the flags that it takes for itself.
  return `# Made by "npm run docs".\n${stringify({ name: 'lint-dns', flags: flags.filter((flag) => !['n', 'namespace', 'debug'].includes(flag)) })}`;
}

const types = await factTypes();

/** @type {() => Record<string, string>} */
export const generatedFiles = () => ({
  'src/facts/types.ts': types,
  'docs/rules.md': rulesPage(),
  'docs/subjects.md': subjectsPage(),
  'completion.yaml': completion(),
});
