// Keeps the daemon's subscriptions in step with this process's listeners. The daemon has one
// subscription for each topic, so where several listeners share a topic, their options are merged.

import { type Daemon, type Dictionary, toDictionary } from './daemon.js';
import { type Callback, type Report, hasCode, ignoreNotSignedIn } from './errors.js';
import { REMEMBERED } from './keys.js';
import type {
  RelayMessage,
  RelayMessageCallback,
  RelaySubscribeOptions,
  SetSubscriptionsOptions,
} from './types.js';

export interface Listener {
  topics: string[];
  /** For the user's own topic, whoever that is. */
  own: boolean;
  callback: RelayMessageCallback;
  options: RelaySubscribeOptions;
  /** False until its `subscribe` has succeeded. */
  active: boolean;
}

const isFilter = (topic: string): boolean => /[+#]/.test(topic);

/** MQTT 5, section 4.7. */
function fits(filter: string, topic: string): boolean {
  if (topic.startsWith('$') && isFilter(filter.charAt(0))) return false;

  const wanted = filter.split('/');
  const levels = topic.split('/');
  const prefix = wanted.at(-1) === '#';
  if (prefix) wanted.pop();
  return (
    (prefix ? levels.length >= wanted.length : levels.length === wanted.length) &&
    wanted.every((level, index) => level === '+' || level === levels[index])
  );
}

/** The SDK's options are always sent, since the daemon would keep those of an earlier run. */
function toDaemonOptions(options: SetSubscriptionsOptions): Dictionary {
  return toDictionary({
    ...Object.fromEntries(REMEMBERED.map((key) => [key, options[key]])),
    background: options.background ?? false,
    title: options.title ?? '',
    retry: options.retry ?? true,
    inbox: options.inbox ?? true,
    opened: options.opened ?? options.inbox ?? true,
    wait: options.wait,
  });
}

export class Listeners {
  readonly #byTopic = new Map<string, Listener[]>();
  readonly #filters = new Set<string>();
  readonly #all = new Set<Listener>();

  [Symbol.iterator](): Iterator<Listener> {
    return [...this.#all].values();
  }

  get anyActive(): boolean {
    for (const listener of this.#all) if (listener.active) return true;
    return false;
  }

  get isEmpty(): boolean {
    return this.#all.size === 0;
  }

  has(listener: Listener): boolean {
    return this.#all.has(listener);
  }

  on(topic: string): Listener[] {
    return this.#byTopic.get(topic) ?? [];
  }

  add(listener: Listener): void {
    this.#all.add(listener);
    for (const topic of listener.topics) {
      this.#byTopic.set(topic, [...this.on(topic), listener]);
      if (isFilter(topic)) this.#filters.add(topic);
    }
  }

  remove(listener: Listener): void {
    this.#all.delete(listener);
    for (const topic of listener.topics) {
      const others = this.on(topic).filter((other) => other !== listener);
      if (others.length > 0) {
        this.#byTopic.set(topic, others);
      } else {
        this.#byTopic.delete(topic);
        this.#filters.delete(topic);
      }
    }
  }

  move(listener: Listener, topics: string[]): void {
    this.remove(listener);
    listener.topics = topics;
    if (topics.length > 0) this.add(listener);
  }

  callbacksFor(topic: string): Callback<RelayMessage>[] {
    let found = this.on(topic);
    for (const filter of this.#filters) {
      if (fits(filter, topic)) found = found.concat(this.on(filter));
    }
    // One may unsubscribe while an earlier one has the message.
    return found
      .filter((listener) => listener.active)
      .map((listener) => (message) => this.has(listener) && listener.callback(message));
  }

  /** A flag is on if any listener wants it, and left to the daemon if none gives it. */
  merge(topic: string): RelaySubscribeOptions {
    const all = this.on(topic).map((listener) => listener.options);
    const merged: RelaySubscribeOptions = {
      title: all.find((options) => options.background && options.title)?.title,
    };

    for (const key of ['background', 'retry', 'opened', ...REMEMBERED] as const) {
      merged[key] =
        all.find((options) => options[key])?.[key] ??
        all.find((options) => options[key] !== undefined)?.[key];
    }
    return merged;
  }

  /** Puts together the topics whose merged options are equal, as each group takes one call. */
  group(topics: string[]): { topics: string[]; options: RelaySubscribeOptions }[] {
    const groups = new Map<string, { topics: string[]; options: RelaySubscribeOptions }>();

    for (const topic of topics) {
      const options = this.merge(topic);
      const key = JSON.stringify(options);
      const group = groups.get(key) ?? { topics: [], options };
      group.topics.push(topic);
      groups.set(key, group);
    }
    return [...groups.values()];
  }
}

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
    // Muting is the user's to change, so it is not sent again with other options.
    listener.options.muted = undefined;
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
      const sent = this.#sendOptions(listener.topics, false);
      next.muted = undefined;
      await sent;
    } catch (error) {
      if (listener.options === next) listener.options = previous;
      throw error;
    }
  }

  /** `own` is the user's own topic, which alone has notifications by default. */
  async replace(
    topics: string[],
    own: string,
    options: SetSubscriptionsOptions,
  ): Promise<string[]> {
    const values = toDaemonOptions(options);
    const named = topics.filter((topic) => topic !== own);
    const mixed = options.background === undefined && named.length < topics.length;
    const setBackground = (some: string[], background: boolean) =>
      some.length > 0 &&
      this.#daemon.call('Subscribe', some, toDictionary({ background, wait: false }));

    // One call has one value for all its topics. So the named ones are made quiet beforehand, and
    // each topic has the right value all the time. Only the final set need fit the limits.
    if (mixed && named.length > 0) {
      await this.#daemon.call('Subscribe', named, { ...values }).catch((error: unknown) => {
        if (!hasCode(error, 'LimitExceeded')) throw error;
      });
    }
    if (mixed) delete values.notify;
    const kept = (await this.#daemon.call('SetSubscriptions', topics, values)) as string[];
    if (mixed) await Promise.all([setBackground([own], true), setBackground(named, false)]);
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

  /** The daemon has dropped the former user's topics, so those that are listened to are made anew. */
  followUser(userId: string, report: Report): void {
    const live = new Set<string>();

    for (const listener of this.listeners) {
      if (listener.own) this.listeners.move(listener, [`users/${userId}`]);
      if (!listener.active) continue;
      // Nobody is enrolled in the topics of another.
      listener.options.join = undefined;
      for (const topic of listener.topics) live.add(topic);
    }
    // The first call keeps them whatever the broker says, and the second hears what it says.
    this.#sendOptions([...live], false).catch(report);
    this.#sendOptions([...live], true).catch((error: unknown) => {
      if (hasCode(error, 'TopicDenied')) report(error);
    });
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
    const call = options.wait === false ? 'call' : 'callInterruptibly';
    await this.#daemon[call]('Subscribe', topics, toDaemonOptions(options));
  }

  async #unsubscribe(topics: string[]): Promise<void> {
    // To the daemon, an empty list means the user's own topic.
    if (topics.length > 0) await this.#daemon.call('Unsubscribe', topics).catch(ignoreNotSignedIn);
  }
}
