import { countWhile, remember } from '../base/collections.js';
import { textOf, type TextFile } from '../base/text-file.js';
import type { Literal } from '../chart/markers.js';
import { classifyDomain, labelsBefore, type DomainUse } from '../cluster/domain-use.js';
import { commentSignAt, lineBefore } from '../cluster/text-context.js';

const documentsByFile = new WeakMap<TextFile, { start: number; isCrd: boolean }[]>();

/** Whether it lies in a CRD, other than in the address of its webhook. */
function isCrdSchema(file: TextFile, offset: number): boolean {
  if (/^\s*url:/.test(lineBefore(textOf(file), offset))) return false;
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

const standIns = new WeakMap<TextFile, string>();

/** The file with a shell variable of the same length in place of each action. */
function asIfRendered(file: TextFile): string {
  const standIn = (action: string, at: number, text: string): string => {
    // In an action that holds a literal, it is printf's verbs that stand for labels.
    if (/cluster\W+local/i.test(action)) return action.replace(/%[sdv]/g, '$v');
    const isBeforeDomain = /^cluster/i.test(text.slice(at + action.length, at + action.length + 'cluster'.length));
    return isBeforeDomain ? `\${${'v'.repeat(action.length - 4)}}.` : `\${${'v'.repeat(action.length - 3)}}`;
  };
  return remember(standIns, file, () => textOf(file).replace(/\{\{(?:(?!\}\}).){0,2000}\}\}/g, standIn));
}

/** The name that ends in the literal, as its source has it. */
export const hostInSource = ({ file, offset, text }: Literal): string =>
  (file ? labelsBefore(asIfRendered(file), offset) : '') + text;

/** Whether no render can make a lookup of it. For any other literal, only a render tells. */
export function isSurelyIdle({ file, offset }: Literal): boolean {
  if (!file) return false;
  return isCrdSchema(file, offset) || commentSignAt(asIfRendered(file), offset) === 'sure';
}

/** A guess at what a literal is for, where no render has shown it. */
export function useInSource({ file, offset, text: written }: Literal, namespace: string): DomainUse {
  if (!file) return 'lookup';
  if (isCrdSchema(file, offset)) return 'description';
  const isConfigured = (word: string): boolean => word.startsWith('$');
  return classifyDomain({ text: asIfRendered(file), index: offset, length: written.length, namespace, isConfigured });
}
