import { context } from './context.js';
import { AbortedError } from './errors.js';

/** For writes that belong together: they do not start in an aborted run, and Ctrl-C takes effect after them. */
export async function uninterrupted(work: () => void): Promise<void> {
  const { signal, uninterrupted: guard = (each) => each() } = context();
  if (signal.aborted) throw new AbortedError();
  await guard(work);
}
