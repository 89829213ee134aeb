// The callbacks of this process's subscriptions. The daemon has one subscription for each topic,
// so where several callbacks share a topic, their options are merged.

import type { RelayMessageCallback, RelaySubscribeOptions, SetSubscriptionsOptions } from './types';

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
export function toDaemonOptions(options: SetSubscriptionsOptions): object {
  const { background, title, retry, inbox, wake, join, silentWithdraws, wait } = options;

  return {
    notify: background ?? false,
    title: title ?? '',
    retry: retry ?? true,
    inbox: inbox ?? true,
    opened: inbox ?? true,
    wake,
    join,
    silentWithdraws,
    wait,
  };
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

  /** Those that get a message on `topic`. */
  find(topic: string): Listener[] {
    let found = this.on(topic);
    for (const filter of this.#filters) {
      if (fits(filter, topic)) found = found.concat(this.on(filter));
    }
    return found.filter((listener) => listener.active);
  }

  /** A flag is on if any listener wants it, and left to the daemon if none gives it. */
  merge(topic: string): RelaySubscribeOptions {
    const all = this.on(topic).map((listener) => listener.options);
    const any = (key: 'background' | 'retry' | 'wake' | 'join' | 'silentWithdraws') =>
      all.find((options) => options[key])?.[key] ??
      all.find((options) => options[key] !== undefined)?.[key];

    return {
      background: any('background'),
      title: all.find((options) => options.background && options.title)?.title,
      retry: any('retry'),
      wake: any('wake'),
      join: any('join'),
      silentWithdraws: any('silentWithdraws'),
    };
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
