// Reads the reply of GetStatus.

import type { Dictionary } from './dictionary';
import type { Status, TopicStatus } from './types';

const text = (values: Dictionary, key: string): string =>
  (values[key]?.value as string | undefined) ?? '';
const flag = (values: Dictionary, key: string): boolean => values[key]?.value === true;
const count = (values: Dictionary, key: string): number => Number(values[key]?.value ?? 0);
const date = (milliseconds: number): Date | null => (milliseconds ? new Date(milliseconds) : null);

function toTopicStatus(values: Dictionary): TopicStatus {
  return {
    state: text(values, 'state'),
    qos: count(values, 'qos'),
    background: flag(values, 'notify'),
    title: text(values, 'title'),
    retry: flag(values, 'retry'),
    inbox: flag(values, 'inbox'),
    wake: flag(values, 'wake'),
    join: flag(values, 'join'),
    silentWithdraws: flag(values, 'silent-withdraws'),
  };
}

export function toStatus(reply: unknown): Status {
  const values = reply as Dictionary;
  const topics = (values.subscriptions?.value ?? {}) as Record<string, Dictionary>;

  return {
    state: text(values, 'state'),
    reason: text(values, 'reason'),
    url: text(values, 'url'),
    endpoint: text(values, 'endpoint'),
    project: text(values, 'project'),
    provider: text(values, 'provider'),
    userId: text(values, 'user-id'),
    clientId: text(values, 'client-id'),
    credentialStore: text(values, 'credential-store'),
    keyringLocked: flag(values, 'keyring-locked'),
    expires: date(count(values, 'expires') * 1000),
    pending: count(values, 'pending'),
    dropped: count(values, 'dropped'),
    missed: date(count(values, 'missed') / 1000),
    lastReceived: date(count(values, 'last-received') / 1000),
    muted: flag(values, 'muted'),
    mutedUntil: date(count(values, 'muted-until') * 1000),
    badge: count(values, 'badge'),
    target: text(values, 'target'),
    targetError: text(values, 'target-error'),
    name: text(values, 'name'),
    uninstalled: flag(values, 'uninstalled'),
    subscriptions: Object.fromEntries(
      Object.entries(topics).map(([topic, options]) => [topic, toTopicStatus(options)]),
    ),
  };
}
