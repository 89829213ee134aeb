// Calls between a page and Electron's main process, over a MessagePort.
//
// The page makes the port and posts it to its own window. The preload script passes it on to the main
// process, and the first message back says whether a daemon serves the page. From then on each side
// calls the other's listed methods. What is said in one tick travels together, and so is acted on in
// one tick, as it would be in one process.

import { PushRelayError, asError } from './errors.js';
import type { AppwriteClient, ErrorCode } from './types.js';

/** The name of the IPC channel, of the page's message, and of the event that finds the preload. */
export const CHANNEL = 'push-relay';

export interface Failure {
  code?: ErrorCode;
  message: string;
}

type Letter =
  | { id: number; method: string; values: unknown[] }
  | { id: number; result?: unknown; failure?: Failure };

export interface Parcel {
  letters: Letter[];
  /** From the page: its client as it is now. */
  config?: AppwriteClient['config'];
}

export type Methods = Record<string, (...values: never[]) => unknown>;

/** A cloned error loses its `code`. */
export function toFailure(error: unknown): Failure {
  const { message } = asError(error);
  return error instanceof PushRelayError ? { code: error.code, message } : { message };
}

export function toError({ code, message }: Failure): Error {
  return code ? new PushRelayError(code, message) : new Error(message);
}

export class Peer {
  readonly #post: (letters: Letter[]) => void;
  readonly #methods: Methods;
  readonly #waiting = new Map<number, (result: unknown, failure?: Failure) => void>();
  #unsent: Letter[] = [];
  #lastId = 0;

  constructor(post: (letters: Letter[]) => void, methods: Methods) {
    this.#post = post;
    this.#methods = methods;
  }

  /** Never settles if the other side goes away. */
  call(method: string, ...values: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      // A value that cannot be cloned must fail this call, and not those that travel with it.
      this.#send({ id: ++this.#lastId, method, values: structuredClone(values) });
      this.#waiting.set(this.#lastId, (result, failure) => {
        if (failure) reject(toError(failure));
        else resolve(result);
      });
    });
  }

  receive(letters: Letter[]): void {
    for (const letter of letters) {
      if ('method' in letter) {
        void this.#answer(letter.id, letter.method, letter.values);
      } else {
        this.#waiting.get(letter.id)?.(letter.result, letter.failure);
        this.#waiting.delete(letter.id);
      }
    }
  }

  async #answer(id: number, name: string, values: unknown[]): Promise<void> {
    try {
      const method = Object.hasOwn(this.#methods, name) ? this.#methods[name] : undefined;
      if (!method) throw new PushRelayError('NotSupported', `A page cannot call ${name}.`);
      this.#send({ id, result: await method(...(values as never[])) });
    } catch (error) {
      this.#send({ id, failure: toFailure(error) });
    }
  }

  #send(letter: Letter): void {
    if (this.#unsent.push(letter) > 1) return;
    queueMicrotask(() => {
      const letters = this.#unsent;
      this.#unsent = [];
      this.#post(letters);
    });
  }
}
