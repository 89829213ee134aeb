// The package's one error class, and the calling of an app's callbacks, whose failures must affect
// neither one another nor the process.

import type { ErrorCode } from './types.js';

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

export type Callback<T> = (value: T) => unknown;
export type Report = (error: unknown) => void;

/** Calls each in turn, the next when the last has settled. Returns a promise only if one did. */
export function callEach<T>(
  callbacks: Callback<T>[],
  value: T,
  report: Report,
): Promise<void> | undefined {
  for (const [index, callback] of callbacks.entries()) {
    try {
      const result = callback(value);
      if (typeof (result as Partial<PromiseLike<unknown>> | undefined)?.then === 'function') {
        return Promise.resolve(result)
          .catch(report)
          .then(() => callEach(callbacks.slice(index + 1), value, report));
      }
    } catch (error) {
      report(error);
    }
  }
  return undefined;
}
