// Keeps the daemon's subscriptions in step with this process's listeners.

import type { Daemon } from './daemon';
import { toDictionary } from './dictionary';
import { ignoreNotSignedIn } from './errors';
import { type Listener, Listeners, toDaemonOptions } from './listeners';
import type { RelaySubscribeOptions, SetSubscriptionsOptions } from './types';

export class Subscriptions {
  readonly listeners = new Listeners();
  readonly #daemon: Daemon;
  /** Unsubscribed by the app, but kept for a `subscribe` that is under way and may yet fail. */
  readonly #unwanted = new Set<string>();

  constructor(daemon: Daemon) {
    this.#daemon = daemon;
  }

  /** The caller removes the listener if this fails, with `abandon`. */
  async add(listener: Listener): Promise<void> {
    const { wait } = listener.options;
    const fresh = listener.topics.filter((topic) => this.listeners.on(topic).length === 0);
    const shared = listener.topics.filter((topic) => this.listeners.on(topic).length > 0);

    this.listeners.add(listener);
    // The new topics go first and together, so that a denial leaves everything as it was. The
    // daemon knows best whether the account has an own topic, which an empty list stands for.
    if (fresh.length > 0) await this.#subscribe(listener.own ? [] : fresh, listener.options);
    await this.#sendOptions(shared, wait);
    for (const topic of listener.topics) this.#unwanted.delete(topic);
  }

  async abandon(listener: Listener): Promise<void> {
    this.listeners.remove(listener);
    await this.#release(listener.topics.filter((topic) => this.#unwanted.delete(topic)));
  }

  async remove(listener: Listener): Promise<void> {
    this.listeners.remove(listener);
    await this.#release(listener.topics);
  }

  async update(listener: Listener, changes: RelaySubscribeOptions): Promise<void> {
    if (!this.listeners.has(listener)) return;

    const given = Object.entries(changes).filter(([, value]) => value !== undefined);
    const previous = listener.options;
    const next = { ...previous, ...Object.fromEntries(given) };

    listener.options = next;
    try {
      await this.#sendOptions(listener.topics, false);
    } catch (error) {
      if (listener.options === next) listener.options = previous;
      throw error;
    }
  }

  async replace(topics: string[], options: SetSubscriptionsOptions): Promise<string[]> {
    const values = toDictionary(toDaemonOptions(options));
    const kept = (await this.#daemon.call('SetSubscriptions', topics, values)) as string[];
    const keep = new Set(kept);

    this.#retain((topic) => keep.has(topic));
    return kept;
  }

  /** Unsubscribes whoever subscribed, in this run or an earlier one. */
  async drop(topics: string[]): Promise<void> {
    const gone = new Set(topics);

    this.#retain((topic) => !gone.has(topic));
    await this.#unsubscribe(topics);
  }

  /** The daemon moves the own topic to the new user, so its listeners follow. */
  followUser(userId: string): void {
    for (const listener of this.listeners) {
      if (listener.own) this.listeners.move(listener, [`users/${userId}`]);
    }
  }

  /** Ends the listening only. */
  forget(): void {
    for (const listener of this.listeners) this.listeners.remove(listener);
  }

  #retain(keep: (topic: string) => boolean): void {
    for (const listener of this.listeners) {
      if (!listener.topics.every(keep)) this.listeners.move(listener, listener.topics.filter(keep));
    }
  }

  async #release(topics: string[]): Promise<void> {
    const unused: string[] = [];
    const used: string[] = [];

    for (const topic of topics) {
      const others = this.listeners.on(topic);
      if (others.length === 0) unused.push(topic);
      else if (others.some((other) => other.active)) used.push(topic);
      else this.#unwanted.add(topic);
    }
    await Promise.all([this.#unsubscribe(unused), this.#sendOptions(used, false)]);
  }

  async #sendOptions(topics: string[], wait: boolean | undefined): Promise<void> {
    const wanted = topics.filter((topic) => this.listeners.on(topic).length > 0);
    const groups = this.listeners.group(wanted);
    await Promise.all(
      groups.map((group) => this.#subscribe(group.topics, { ...group.options, wait })),
    );
  }

  async #subscribe(topics: string[], options: RelaySubscribeOptions): Promise<void> {
    await this.#daemon.call('Subscribe', topics, toDictionary(toDaemonOptions(options)));
  }

  async #unsubscribe(topics: string[]): Promise<void> {
    // To the daemon, an empty list means the user's own topic.
    if (topics.length > 0) await this.#daemon.call('Unsubscribe', topics).catch(ignoreNotSignedIn);
  }
}
