// The one error class of the package.

import type { ErrorCode } from './types';

/** A failure, with a `code` for programs and a `message` for people. */
export class PushRelayError extends Error {
  override readonly name = 'PushRelayError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is PushRelayError {
  return error instanceof PushRelayError && error.code === code;
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** For `catch`, where an app that is not signed in already is as the call would leave it. */
export function ignoreNotSignedIn(error: unknown): void {
  if (!hasCode(error, 'NotSignedIn')) throw error;
}
