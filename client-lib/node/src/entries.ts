// Turns inbox entries into what callbacks are given.

import type { Entry } from './daemon';
import type { ButtonPress, PushNotificationOpened, RelayMessage } from './types';

const decoder = new TextDecoder();

export function toMessage([, topic, text, qos, received, extra]: Entry): RelayMessage {
  const binary = extra.payload?.value as Buffer | undefined;
  // A copy of `binary`, which is a view that would keep the whole reply alive.
  const payload = binary ? Buffer.from(binary) : Buffer.from(text);
  // The SDK decodes every payload, which changes text only by dropping a byte order mark.
  const data = binary || text.startsWith('\uFEFF') ? decoder.decode(payload) : text;
  const message: RelayMessage = {
    topic,
    data,
    payload,
    qos,
    received: Math.floor(Number(received) / 1000),
  };

  if (extra['content-type']) message.contentType = extra['content-type'].value as string;
  if (extra['user-properties']) {
    message.userProperties = extra['user-properties'].value as [string, string][];
  }
  return message;
}

function parseData(text: string): Record<string, unknown> {
  try {
    const { data } = JSON.parse(text) as { data?: unknown };
    // PHP writes an empty object as [].
    if (data instanceof Object && !Array.isArray(data)) return data as Record<string, unknown>;
  } catch {
    // Any text may be a payload.
  }
  return {};
}

export function toOpened([, topic, text]: Entry): PushNotificationOpened {
  return { topic, data: parseData(text) };
}

export function toButtonPress(entry: Entry): ButtonPress {
  const { action, reply } = entry[5];
  const press = { ...toOpened(entry), action: action?.value as string, message: toMessage(entry) };
  return reply ? { ...press, reply: reply.value as string } : press;
}

export function kindOf([, , , , , extra]: Entry): 'message' | 'click' | 'press' {
  if (extra.action) return 'press';
  return extra.opened?.value ? 'click' : 'message';
}
