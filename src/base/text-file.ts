import { InputError } from './errors.js';
import { absolute, displayPath, readUserFile } from './paths.js';
import { toUtf8, type Encoding } from './text.js';

/** A file that a finding can point into. */
export interface TextFile {
  /** As reports give it. */
  name: string;
  /** Without a byte order mark. */
  data: Buffer;
  encoding: Encoding;
  /** The absolute path, unless the file is in an archive or came from a stream. */
  disk?: string;
  /** The archive or remote chart that holds it. */
  archive?: string;
  /** It came through a getter plugin, which may have decrypted it. */
  isSecret?: boolean;
}

const texts = new WeakMap<Buffer, string>();

export function textOf({ data }: TextFile): string {
  let text = texts.get(data);
  if (text === undefined) texts.set(data, (text = data.toString()));
  return text;
}

export function readTextFile(file: string, what: string, limit?: number): TextFile {
  return { name: displayPath(file), disk: absolute(file), ...toUtf8(readUserFile(file, what, limit)) };
}

/** For work on a file's text whose errors do not say which file that is. */
export function namingFile<T>({ name }: TextFile, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof InputError && !error.place ? new InputError(`${name}: ${error.message}`, { file: name }) : error;
  }
}

/** A place in a file. */
export interface Position {
  file: TextFile;
  offset: number;
  length: number;
}

/** What reports call standard input. */
export const STANDARD_INPUT = '<stdin>';
