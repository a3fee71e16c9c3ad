import { TextCache } from '../base/collections.js';
import type { Source } from './expression.js';
import { parseTemplate } from './parser.js';
import { isBlankBody, TemplateSyntaxError, type Node, type Template } from './tree.js';

export interface Definition {
  source: Source;
  body: Node[];
}

// The charts of a repository share library charts, which would otherwise be parsed again for each.
const parsed = new TextCache<Template>(600_000);

/** A template that we cannot parse counts as plain text. If it is really broken, Helm says so. */
export function parseLeniently(text: string): Template {
  return parsed.get(text, () => {
    try {
      return parseTemplate(text);
    } catch (error) {
      if (!(error instanceof TemplateSyntaxError)) throw error;
      return { body: [{ type: 'text', text, start: 0, end: text.length }], definitions: new Map() };
    }
  });
}

/** Helm parses and runs the most nested files first, and among those the last by name. */
export function inHelmsOrder(a: string, b: string): number {
  return b.split('/').length - a.split('/').length || (a < b ? 1 : -1);
}

/** Every template and helper by the name that `include` takes. As in Helm, the least nested file wins a name. */
export function buildLibrary(sources: Map<string, Source>): Map<string, Definition> {
  const library = new Map<string, Definition>();
  for (const [name, source] of [...sources].sort(([a], [b]) => inHelmsOrder(a, b))) {
    const { body, definitions } = parseLeniently(source.text);
    library.set(name, { source, body });
    for (const [helper, nodes] of definitions)
      if (!library.has(helper) || !isBlankBody(nodes)) library.set(helper, { source, body: nodes });
  }
  return library;
}
