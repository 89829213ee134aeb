// Converts between plain objects and the daemon's a{sv} dictionaries.

import { Variant } from '@jellybrick/dbus-next';

import { PushRelayError } from './errors';

export type Dictionary = Record<string, Variant>;

function signatureOf(key: string, value: unknown): string {
  if (typeof value === 'boolean') return 'b';
  if (typeof value === 'string') return 's';
  if (Number.isInteger(value)) return 'x';
  if (Array.isArray(value)) return 'as';
  throw new PushRelayError('InvalidArgument', `The option "${key}" has the wrong type.`);
}

/** `pushEndpoint` becomes `push-endpoint`. Keys and types are the daemon's to check. */
export function toDictionary(values: object): Dictionary {
  const dictionary: Dictionary = {};

  for (const [key, value] of Object.entries(values) as [string, unknown][]) {
    if (value === undefined || value === null) continue;
    const name = key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    dictionary[name] = new Variant(signatureOf(key, value), value);
  }
  return dictionary;
}
