// Gives the daemon the app's credential, whenever that has changed.

import { findAccount } from './account.js';
import { type Daemon, toDictionary, toStatus } from './daemon.js';
import { PushRelayError } from './errors.js';
import type { AccountOptions, AppwriteClient, Status } from './types.js';

const NO_CREDENTIAL = {
  jwt: undefined,
  session: undefined,
  username: undefined,
  password: undefined,
};

export class SignIn {
  readonly #daemon: Daemon;
  readonly #getClient: () => AppwriteClient | undefined;
  readonly #onSignedIn: (status: Status) => void;
  #options: AccountOptions;
  #signedOut = false;
  #last?: { account: string; status: Promise<Status> };

  constructor(
    daemon: Daemon,
    getClient: () => AppwriteClient | undefined,
    options: AccountOptions,
    onSignedIn: (status: Status) => void,
  ) {
    this.#daemon = daemon;
    this.#getClient = getClient;
    this.#options = options;
    this.#onSignedIn = onSignedIn;
  }

  /** Whether to sign in unasked: there is a credential, and the app has not signed out since. */
  get isWanted(): boolean {
    return !this.#signedOut && findAccount(this.#getClient(), this.#options) !== undefined;
  }

  /** A credential among `changes` replaces the one in the options, of whatever kind. */
  async change(changes: AccountOptions): Promise<Status> {
    const replaces = changes.jwt || changes.session || changes.username;
    const previous = this.#options;
    const next = { ...previous, ...(replaces ? NO_CREDENTIAL : {}), ...changes };

    this.#options = next;
    this.invalidate();
    try {
      return await this.ensure();
    } catch (error) {
      if (this.#options === next) this.#options = previous;
      throw error;
    }
  }

  /** After signing out, the options must not bring the old user back. */
  dropCredential(): void {
    this.#signedOut = true;
    this.#options = { ...this.#options, ...NO_CREDENTIAL };
    this.invalidate();
  }

  /** The daemon may no longer have what it was given. */
  invalidate(): void {
    this.#last = undefined;
  }

  /** Without a client or a credential, goes on with the sign-in that the daemon has stored. */
  async ensure(): Promise<Status> {
    const client = this.#getClient();
    const account = findAccount(client, this.#options);
    if (account) return this.#send(account);

    // A client without a credential has logged out, and the stored sign-in is a former user's.
    const stored = client ? undefined : toStatus(await this.#daemon.call('GetStatus'));
    if (stored && stored.state !== 'signed-out') return stored;
    throw new PushRelayError(
      'NotSignedIn',
      'There is no credential. Call setSession() or setJWT() on the client, ' +
        'or give Push the option "session" or "jwt".',
    );
  }

  #send(options: AccountOptions): Promise<Status> {
    const account = JSON.stringify(options);
    if (this.#last?.account === account) return this.#last.status;

    const status = this.#daemon.call('SignIn', toDictionary(options)).then(toStatus);
    const attempt = { account, status };
    this.#signedOut = false;
    this.#last = attempt;
    status.then(this.#onSignedIn, () => {
      if (this.#last === attempt) this.invalidate();
    });
    return status;
  }
}
