import { readFileSync } from 'node:fs';
import { inRoot } from '../../scripts/lib/project.js';

export const read = (name) => readFileSync(inRoot(name), 'utf8');

/** The code blocks of a page that start with a comment, by that comment. */
export const recipesIn = (page) =>
  Object.fromEntries([...read(page).matchAll(/```\w+\n# (.+)\n([^]*?)```/g)].map(([, name, text]) => [name, text]));
