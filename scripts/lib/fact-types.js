import { readFileSync } from 'node:fs';
import { format } from 'prettier';
import { filesIn, inRoot } from './project.js';

/** @typedef {{type?: string | string[], enum?: string[], items?: Schema, properties?: Record<string, Schema>, description?: string}} Schema */

/** @type {(schema: Schema | undefined) => string} */
function typeOf(schema) {
  if (schema?.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (schema?.type === 'array') return `(${typeOf(schema.items)})[]`;
  if (schema?.type !== 'object') return [schema?.type ?? 'Json'].flat().join(' | ');
  const facts = Object.entries(schema.properties ?? {}).map(
    ([name, fact]) => `/** ${fact.description} */\n${name}?: ${typeOf(fact)};`,
  );
  return facts.length ? `{\n${facts.join('\n')}\n}` : 'JsonMap';
}

/** @type {(kind: string) => string} */
const typeName = (kind) => `${kind.replace(/(?:^|-)(\w)/g, (_, letter) => letter.toUpperCase())}Facts`;

/** @type {() => Promise<string>} The source of src/facts/types.ts. */
export function factTypes() {
  const subjects = filesIn('schemas/subjects').map((file) =>
    JSON.parse(readFileSync(inRoot('schemas', 'subjects', file), 'utf8')),
  );
  const source = [
    `// Made by "npm run docs" from schemas/subjects. Edit those.\nimport type { Json, JsonMap } from '../base/json.js';`,
    ...subjects.map((subject) => `/** ${subject.description} */\nexport type ${typeName(subject.title)} = ${typeOf(subject)};`),
    `export interface FactsByKind {${subjects.map(({ title }) => `'${title}': ${typeName(title)};`).join('')}}`,
  ];
  const { prettier } = JSON.parse(readFileSync(inRoot('package.json'), 'utf8'));
  return format(source.join('\n\n'), { ...prettier, parser: 'typescript' });
}
