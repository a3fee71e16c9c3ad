import { shellWords } from '../base/text.js';
import type { Example, RuleInfo } from '../rules/rule.js';
import { printable } from './escape.js';

export const exampleText = (content: string | string[]): string => [content].flat().join('\n');

export function ruleList(rules: RuleInfo[]): string {
  const width = Math.max(...rules.map(({ id }) => id.length));
  return rules
    .map(({ id, severity, title, message }) => `${id.padEnd(width)}  ${severity.padEnd(7)}  ${printable(title ?? message)}\n`)
    .join('');
}

function exampleBlock(heading: string, example: Example | undefined): string[] {
  const files = Object.entries(example ?? {}).map(([name, content]) => `# ${name}\n${exampleText(content).trimEnd()}`);
  return files.length ? [heading, `\`\`\`yaml\n${files.join('\n\n')}\n\`\`\``] : [];
}

/** One rule in Markdown, for `--explain` and docs/rules.md. */
export function explainRule({ id, severity, title, message, help, examples }: RuleInfo): string {
  const flags = examples?.args ? `, with \`${shellWords(examples.args)}\`` : '';
  const paragraphs = [
    `## ${id}`,
    `${title ?? message} (${severity}).`,
    ...(help ? [help] : []),
    ...exampleBlock(`Bad${flags}:`, examples?.bad),
    ...exampleBlock('Good:', examples?.good),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}
