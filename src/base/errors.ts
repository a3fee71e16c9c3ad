export interface ErrorPlace {
  file: string;
  line?: number;
}

/** Something that the user can mend. Its message names the cause and the next step, and is shown without a stack. */
export class InputError extends Error {
  constructor(
    message: string,
    readonly place?: ErrorPlace,
  ) {
    super(message);
  }
}

/** Ends the whole run, since no other chart would fare better. */
export class FatalError extends InputError {}

export class AbortedError extends FatalError {
  constructor() {
    super('The run was aborted.');
  }
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

const SYSTEM_REASONS: Record<string, string> = {
  ENOENT: 'it does not exist',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of its path is not a folder',
  ELOOP: 'its symlinks form a loop',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EMFILE: 'too many files are open (raise "ulimit -n", or lower --jobs)',
  EFBIG: 'a file may not be that large here',
  EROFS: 'the file system is read-only',
};

/** Why a call failed, without the absolute path that Node puts in its own message. */
export function reasonOf(error: unknown): string {
  return SYSTEM_REASONS[errorCode(error) ?? ''] ?? (error instanceof Error ? error.message : String(error));
}
