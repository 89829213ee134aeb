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

/**
 * Calls each in turn, the next when the last has settled and only if `mayGoOn`. Tells whether all
 * were called and succeeded, by a promise only if one of them returned a promise.
 */
export function callEach<T>(
  callbacks: Callback<T>[],
  value: T,
  report: Report,
  mayGoOn: () => boolean = () => true,
): boolean | Promise<boolean> {
  let succeeded = true;
  const fail = (error: unknown): void => {
    succeeded = false;
    report(error);
  };
  const callFrom = (first: number): boolean | Promise<boolean> => {
    for (let index = first; index < callbacks.length; index++) {
      if (index > 0 && !mayGoOn()) return false;
      try {
        const result = callbacks[index]?.(value);
        if (typeof (result as Partial<PromiseLike<unknown>> | undefined)?.then === 'function') {
          return Promise.resolve(result)
            .catch(fail)
            .then(() => callFrom(index + 1));
        }
      } catch (error) {
        fail(error);
      }
    }
    return succeeded;
  };

  return callFrom(0);
}

/** The callbacks of `onOpen`, `onClose` and `onError`. */
export class Hooks {
  open?: () => void;
  close?: () => void;
  error?: (error: Error) => void;

  /** For a failure that has no caller to go to. */
  readonly report = (error: unknown): void => {
    if (this.error) void callEach([this.error], asError(error), console.error);
    else console.error('Push Relay:', error);
  };

  call(name: 'open' | 'close'): void {
    const hook = this[name];
    if (hook) void callEach([hook], undefined, this.report);
  }
}
