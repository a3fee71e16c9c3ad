import picocolors from 'picocolors';
import { printable } from './escape.js';

const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;
const INDENT = '   ';
const LABEL_WIDTH = 11;
const MIN_WIDTH = 30;
/** What the user is to type stays on one line: a template action, a quoted command, or a flag with its value. */
const WORD = / *(?:\{\{.{0,120}?\}\}|"[^"]{0,80}"|--set\S* (?=\S+=)|[^ ])+/gs;

/** The columns that a text takes on a terminal. */
export const widthOf = (text: string): number => printable(text).replace(/\p{M}/gu, '').replace(WIDE, '  ').length;

/** Makes the lines of the text report from text that may hold anything. */
export class Layout {
  readonly colours: ReturnType<typeof picocolors.createColors>;
  private readonly width: number;

  constructor({ colour, width }: { colour: boolean; width: number }) {
    this.colours = picocolors.createColors(colour);
    this.width = width;
  }

  /** Broken between words, with room for a margin. A word that is too long stays whole. */
  wrapped(text: string, margin = 0): string[] {
    const room = Math.max(this.width - margin, MIN_WIDTH);
    const whole = printable(text);
    if (widthOf(whole) <= room) return [whole];
    const lines = [''];
    for (const word of whole.match(WORD) ?? []) {
      const last = lines.pop() ?? '';
      lines.push(...(last && widthOf(last + word) > room ? [last, word.trimStart()] : [last + word]));
    }
    // A line that now starts in the middle of the text must not read as a CI command.
    return lines.map(printable);
  }

  indented(text: string): string[] {
    return this.wrapped(text, INDENT.length).map((line) => INDENT + line);
  }

  /** A text beside its label. Nothing, if there is no text. */
  detail(label: string, text: string | false | undefined): string[] {
    return this.labelled(label, text ? this.wrapped(text, INDENT.length + LABEL_WIDTH) : []);
  }

  /** As a detail, but never wrapped, so that it can be copied. */
  command(label: string, text: string | undefined): string[] {
    return this.labelled(label, text ? [printable(text)] : []);
  }

  /** A line for each item, never wrapped. */
  list(label: string, items: string[]): string[] {
    return this.labelled(label, items.map(printable));
  }

  private labelled(label: string, lines: string[]): string[] {
    return lines.map((line, index) => `${INDENT}${this.colours.dim((index ? '' : label).padEnd(LABEL_WIDTH - 1))} ${line}`);
  }
}
