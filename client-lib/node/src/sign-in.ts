// Gives the daemon the app's credential whenever that has changed, and says whose inbox may be read.
//
// The daemon stores one sign-in for an app, which may be a former user's, or one that another process
// has just made. A Push with a credential reads only the inbox of that credential's project and user.
// One whose client has no credential has logged out, and reads nothing. Only one with neither client
// nor credential takes the stored sign-in, whosever it is. A sign-in that failed still says who is at
// the desk, so from then on only that user's inbox is read, until one succeeds.

import {
  NO_CREDENTIAL,
  findAccount,
  findOwner,
  hasCredential,
  refuseEmptyCredential,
  toOwner,
} from './account.js';
import { type Daemon, toDictionary } from './daemon.js';
import { PushRelayError } from './errors.js';
import { toStatus } from './keys.js';
import type { AccountOptions, AppwriteClient, Status } from './types.js';

const ANYONE = 'anyone';
const NOBODY = 'nobody';

export interface SignInEvents {
  onSignedIn(status: Status): void;
  /** No sign-in or sign-out is under way any more. */
  onSettled(): void;
}

export const ownerOf = (status: Status): string => toOwner(status.project, status.userId);

export class SignIn {
  readonly #daemon: Daemon;
  readonly #getClient: () => AppwriteClient | undefined;
  readonly #events: SignInEvents;
  #options: AccountOptions;
  #signedOut = false;
  #signOuts = 0;
  #calls = 0;
  /** The owner that a failed `change` was for. */
  #failedFor?: string;
  #last?: { account: string; status: Promise<Status> };
  /** The daemon may read a name otherwise than it was given, as when it trims white space. */
  #alias?: { wanted: string; stored: string };

  constructor(
    daemon: Daemon,
    getClient: () => AppwriteClient | undefined,
    options: AccountOptions,
    events: SignInEvents,
  ) {
    refuseEmptyCredential(options);
    this.#daemon = daemon;
    this.#getClient = getClient;
    this.#options = options;
    this.#events = events;
  }

  /** Whether to sign in unasked: there is a credential, and the app has not signed out since. */
  get isWanted(): boolean {
    return !this.#signedOut && this.owner === findOwner(this.#getClient(), this.#options);
  }

  get isUnderWay(): boolean {
    return this.#calls > 0;
  }

  /** Whose entries the app may be given. It changes with the call to sign in, not with the reply. */
  get owner(): string {
    const client = this.#getClient();
    if (this.#signOuts > 0) return NOBODY;
    return this.#failedFor ?? findOwner(client, this.#options) ?? (client ? NOBODY : ANYONE);
  }

  /** Whether the stored sign-in is `owner`'s. */
  accepts(status: Status): boolean {
    const wanted = this.owner;
    const stored = ownerOf(status);

    if (status.state === 'signed-out') return false;
    if (wanted === ANYONE || wanted === stored) return true;
    return wanted === this.#alias?.wanted && stored === this.#alias.stored;
  }

  /** A credential among `changes` replaces the one in the options, of whatever kind. */
  change(changes: AccountOptions): Promise<Status> {
    return this.#track(async () => {
      const previous = this.#options;
      const next = { ...previous, ...(hasCredential(changes) ? NO_CREDENTIAL : {}), ...changes };

      const former = findOwner(this.#getClient(), previous);
      let wanted = NOBODY;

      this.invalidate();
      this.#options = next;
      try {
        // A new password alone keeps the user name.
        refuseEmptyCredential(changes.password && next.username ? next : changes);
        wanted = findOwner(this.#getClient(), next) ?? this.owner;
        this.#failedFor &&= wanted;
        return await this.ensure();
      } catch (error) {
        if (this.#options === next) {
          this.#options = wanted === former ? previous : { ...previous, ...NO_CREDENTIAL };
          if (wanted !== former && wanted !== ANYONE) this.#failedFor = wanted;
        }
        throw error;
      }
    });
  }

  signOut(method: 'SignOut' | 'EndSession'): Promise<void> {
    return this.#track(async () => {
      const options = this.#options;

      this.#signOuts++;
      this.invalidate();
      try {
        await this.#daemon.call(method);
      } finally {
        this.#signOuts--;
      }
      // Unless the next user has been named meanwhile, nothing may bring the old one back.
      if (this.#options === options) this.#options = { ...options, ...NO_CREDENTIAL };
      this.#signedOut = true;
    });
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

    const stored = client ? undefined : await this.#daemon.getStatus();
    if (stored && this.accepts(stored)) return stored;
    throw new PushRelayError(
      'NotSignedIn',
      'There is no credential. Call setSession() or setJWT() on the client, ' +
        'or give Push the option "session" or "jwt".',
    );
  }

  #send(options: AccountOptions): Promise<Status> {
    const account = JSON.stringify(options);
    if (this.#last?.account === account) return this.#last.status;

    const values = toDictionary(options);
    const wanted = findOwner(undefined, options) ?? NOBODY;
    const status = this.#track(async () => {
      const reply = toStatus(await this.#daemon.call('SignIn', values));
      this.#signedOut = false;
      if (wanted === findOwner(this.#getClient(), this.#options)) this.#failedFor = undefined;
      this.#alias = { wanted, stored: ownerOf(reply) };
      this.#events.onSignedIn(reply);
      return reply;
    });

    this.#last = { account, status };
    status.catch(() => {
      if (this.#last?.status === status) this.invalidate();
    });
    return status;
  }

  async #track<T>(call: () => Promise<T>): Promise<T> {
    this.#calls++;
    try {
      return await call();
    } finally {
      if (--this.#calls === 0) this.#events.onSettled();
    }
  }
}
