import { addAbortSignal } from 'node:stream';
import { context } from './context.js';
import { InputError, reasonOf } from './errors.js';
import { TooLargeError } from './paths.js';

/** What `-` names. */
export async function readStandardInput(limit: number): Promise<Buffer> {
  const { stdin = process.stdin, signal } = context();
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of addAbortSignal(signal, stdin)) {
      const bytes = Buffer.from(chunk as Buffer | string);
      chunks.push(bytes);
      if ((size += bytes.length) > limit) throw new TooLargeError(limit);
    }
  } catch (error) {
    throw new InputError(
      `Cannot read standard input: ${reasonOf(error)}. Check what is piped in${error instanceof TooLargeError ? ', or split it' : ''}.`,
    );
  }
  return Buffer.concat(chunks);
}
