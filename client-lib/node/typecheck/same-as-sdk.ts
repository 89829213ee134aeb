// Compiles only while this package's types fit those of Appwrite's SDK. It is never run.

import * as sdk from 'appwrite';

import * as relay from '../src';
import * as page from '../src/renderer';

type Same<A, B> = [A, keyof A] extends [B, keyof B]
  ? [B, keyof B] extends [A, keyof A]
    ? true
    : false
  : false;
type Public<T> = Pick<T, keyof T>;

export const sameTypes: [
  Same<relay.PushMessage, sdk.PushMessage>,
  Same<relay.MessageCallback, sdk.MessageCallback>,
  Same<relay.PushNotificationOpened, sdk.PushNotificationOpened>,
  Same<relay.PushSubscription, sdk.PushSubscription>,
  Same<relay.SubscribeOptions, sdk.SubscribeOptions>,
  Same<keyof relay.PushService | 'client', keyof sdk.Push | 'signOut'>,
] = [true, true, true, true, true, true];

/** A `this` result is the SDK's class, with its private members, so those are compared apart. */
type Chained = 'onOpen' | 'onClose' | 'onError';

export const sameHooks: Same<Parameters<relay.Push[Chained]>, Parameters<sdk.Push[Chained]>> = true;

export function standsIn(client: sdk.Client): Omit<Public<sdk.Push>, Chained> {
  return new relay.Push(client, { app: 'org.example.Shop' });
}

export function standsInInAPage(client: sdk.Client): Omit<Public<sdk.Push>, Chained> {
  return new page.Push(client);
}

export async function fallsBack(client: sdk.Client): Promise<void> {
  const push: relay.PushService = (await relay.isAvailable())
    ? new relay.Push(client, { app: 'org.example.Shop' })
    : new sdk.Push(client);
  const print = (message: sdk.PushMessage): void => {
    console.log(message.data);
  };

  (await push.onError(console.error).subscribe(print, { background: false })).unsubscribe();
  (await push.subscribe([sdk.Topic.path(['a', 'b']), 'c'], print)).update({ retry: false });
  await push.signOut?.();
}

export async function refusesMistakes(push: relay.Push): Promise<void> {
  // @ts-expect-error A number is no topic.
  await push.subscribe(7, console.log);
  // @ts-expect-error The option is `background`.
  await push.subscribe(console.log, { notify: true });
}

export const withoutClient = new relay.Push(undefined, { app: 'org.example.Shop', session: '…' });
