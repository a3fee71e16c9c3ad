import { lazy, remember } from './collections.js';
import type { OutsideFile } from './outside-files.js';
import { secretFinder, type Occurrence } from './secret-finder.js';
import { masking, withoutUrlLogins, withoutYamlQuotes } from './secret-syntax.js';
import { summarised } from './tool-errors.js';

export type Redact = (text: string) => string;

/** Words to keep out of the output. They are worked out only once there is a text to clean. */
interface Source {
  words: () => string[];
  /** Asked only of a word that turns up. */
  isPublic?: (word: string) => boolean;
  /** They are hidden only where another tool's words may stand. */
  isOnlyInErrors?: boolean;
}

/** Why the error of a tool that worked on these inputs may not be quoted. */
interface Seal {
  reason: () => string | undefined;
  isPublic?: (text: string) => boolean;
}

/** What a run, a chart or a release must not show. Whoever reads a secret adds it here, and `redacted` takes it out of the report. */
export class Secrets {
  private readonly sources: { find: (text: string) => Occurrence[]; isOnlyInErrors?: boolean }[] = [];
  private readonly names: (() => string)[] = [];
  private readonly seals: Seal[] = [];
  private readonly outside: (() => OutsideFile[])[] = [];

  /** It starts with all that these hold by now. */
  constructor(...others: Secrets[]) {
    for (const { sources, names, seals, outside } of others) {
      this.sources.push(...sources);
      this.names.push(...names);
      this.seals.push(...seals);
      this.outside.push(...outside);
    }
  }

  add({ words, isPublic = () => false, isOnlyInErrors }: Source): this {
    const finder = lazy(() => secretFinder(words()));
    const verdicts = new Map<string, boolean>();
    const find = (text: string): Occurrence[] =>
      finder()(text).filter(({ word }) => !remember(verdicts, word, () => isPublic(word)));
    this.sources.push({ find, isOnlyInErrors });
    return this;
  }

  /** Names of the cluster. A password that is one, or a word of one, stays: to mask it there would spoil the name and give it away. */
  addNames(names: () => (string | undefined)[]): this {
    this.names.push(lazy(() => `\n${[...new Set(names())].join('\n')}\n`.toLowerCase()));
    return this;
  }

  seal({ reason, isPublic }: Seal): this {
    this.seals.push({ reason: lazy(reason), isPublic });
    return this;
  }

  addOutsideFiles(files: () => OutsideFile[]): this {
    this.outside.push(files);
    return this;
  }

  outsideFiles(): OutsideFile[] {
    return this.outside.flatMap((files) => files());
  }

  /** For our own words about the input. */
  readonly hide = (text: string): string => this.masked(text, false);

  /** For a text that may hold another tool's words, which can quote any value. */
  readonly hideInError = (text: string): string => this.masked(withoutUrlLogins(withoutYamlQuotes(text)), true);

  /** Another tool's error as it may be quoted: whole, or summarised where the tool has read a secret. */
  quoted(error: string): string {
    const seal = this.seals.find(({ reason }) => reason());
    return seal ? summarised(error, seal.reason() ?? '', (text) => this.seals.some(({ isPublic }) => isPublic?.(text))) : error;
  }

  private masked(text: string, isError: boolean): string {
    const found = this.sources.flatMap(({ find, isOnlyInErrors }) => (isError || !isOnlyInErrors ? find(text) : []));
    return masking(
      text,
      found.filter(({ word }) => !this.isName(word)).map(({ start, end }) => [start, end]),
    );
  }

  private isName(word: string): boolean {
    if (!/^[\w.-]+$/.test(word)) return false;
    const whole = new RegExp(`(?<![a-z0-9])${word.toLowerCase().replaceAll('.', '\\.')}(?![a-z0-9])`);
    return this.names.some((names) => whole.test(names()));
  }
}
