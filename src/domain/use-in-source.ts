import { countWhile, remember } from '../base/collections.js';
import { textOf, type TextFile } from '../base/text-file.js';
import type { Literal } from '../chart/markers.js';
import { classifyDomain, type DomainUse } from '../cluster/domain-use.js';
import { commentSignAt } from '../cluster/text-context.js';

const REACH = 2000;

const documentsByFile = new WeakMap<TextFile, { start: number; isCrd: boolean }[]>();

function isInCrd(file: TextFile, offset: number): boolean {
  const documents = remember(documentsByFile, file, () => {
    let end = 0;
    return textOf(file)
      .split(/^(?=---)/m)
      .map((text) => {
        end += text.length;
        const kinds = text.match(/^kind:.*/gm) ?? [];
        return {
          start: end - text.length,
          isCrd: kinds.length > 0 && kinds.every((kind) => kind.includes('CustomResourceDefinition')),
        };
      });
  });
  return documents[countWhile(documents, ({ start }) => start <= offset) - 1]?.isCrd ?? false;
}

/** The source around a literal, with a shell variable of the same length in place of each action. */
function asIfRendered(file: TextFile, offset: number): { text: string; index: number } {
  const start = Math.max(0, offset - REACH);
  const index = offset - start;
  const standIn = (action: string, at: number): string => {
    const end = at + action.length;
    // In the action that holds the literal, it is printf's verbs that stand for labels.
    if (at < index && index < end) return action.replace(/%[sdv]/g, '$v');
    return end === index ? `\${${'v'.repeat(action.length - 4)}}.` : `\${${'v'.repeat(action.length - 3)}}`;
  };
  return {
    text: textOf(file)
      .slice(start, offset + REACH)
      .replace(/\{\{(?:(?!\}\}).)*\}\}/g, standIn),
    index,
  };
}

/** Whether no render can make a lookup of it. For any other literal, only a render tells. */
export function isSurelyIdle({ file, offset }: Literal): boolean {
  if (!file) return false;
  const { text, index } = asIfRendered(file, offset);
  return isInCrd(file, offset) || commentSignAt(text, index) === 'sure';
}

/** A guess at what a literal is for, where no render has shown it. */
export function useInSource({ file, offset, text: written }: Literal, namespace: string): DomainUse {
  if (!file) return 'lookup';
  if (isInCrd(file, offset)) return 'description';
  const isConfigured = (word: string): boolean => word.startsWith('$');
  return classifyDomain({ ...asIfRendered(file, offset), length: written.length, namespace, isConfigured });
}
