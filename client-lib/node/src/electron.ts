// push-relay/electron: serves push-relay/renderer from the main process.

import { existsSync } from 'node:fs';
import { copyFile, mkdir, readFile, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

import { type BrowserWindow, type MessagePortMain, type WebFrameMain, app } from 'electron';

import { findOwner } from './account.js';
import { PushRelayError, asError } from './errors.js';
import { findDaemon, installDaemon, isAvailable, mayInstall } from './host.js';
import { CHANNEL, type Parcel, Peer, toFailure } from './port.js';
import { Push } from './push.js';
import type {
  AppwriteClient,
  Button,
  Match,
  RelayMessage,
  RelaySubscribeOptions,
  RelaySubscription,
} from './types.js';

export interface ServeOptions {
  /** The name of the app's desktop file without `.desktop`. */
  app: string;
  /** Where the app's own page comes from, such as `file://` or `https://chat.example.org`. */
  origin: string;
  /** The id of the project's Appwrite push provider. */
  provider?: string;
  /** The daemon to install, in place of the package's; false installs none. */
  daemon?: string | false;
}

/** The page has not handled an entry, and has already told the app why. */
class NotHandled extends Error {}

/** A cloned Buffer would carry the whole of Node.js's pool, with whatever else is in it. */
function copyOf(message: RelayMessage): RelayMessage {
  return { ...message, payload: new Uint8Array(message.payload) };
}

/** Runs a Push for the page at the other end of `port`. Returns a function that ends it. */
function servePort(port: MessagePortMain, options: ServeOptions): () => void {
  const client: AppwriteClient = { config: { endpoint: '', project: '' } };
  const push = new Push(client, { app: options.app, provider: options.provider });
  const subscriptions = new Map<number, RelaySubscription>();
  const stops = new Map<string, () => void>();
  let ended = false;

  // What a page had in hand when it went away never settles, and so waits for the next page.
  const deliver = async (to: number | string, value: unknown): Promise<void> => {
    if (!(await page.call('deliver', to, findOwner(client), value))) throw new NotHandled();
  };
  const tell = (method: string, ...values: unknown[]): void => {
    page.call(method, ...values).catch(console.error);
  };
  const listeners = {
    clicks: () => push.onNotificationOpened((opened) => deliver('clicks', opened)),
    presses: () =>
      push.onAction((press) => deliver('presses', { ...press, message: copyOf(press.message) })),
  };

  const page = new Peer(
    (letters) => {
      if (!ended) port.postMessage({ letters });
    },
    {
      async subscribe(key: number, topics: string[] | undefined, given?: RelaySubscribeOptions) {
        const callback = (message: RelayMessage) => deliver(key, copyOf(message));
        const made = topics
          ? push.subscribe(topics, callback, given)
          : push.subscribe(callback, given);

        subscriptions.set(key, await made);
        // The client is in the page. Any answer from there brings its present JWT.
        if (!stops.has('expiry')) {
          stops.set(
            'expiry',
            push.onCredentialExpiring(() => page.call('ping')),
          );
        }
      },
      update: (key: number, changes: RelaySubscribeOptions) =>
        subscriptions.get(key)?.update(changes),
      end(key: number) {
        subscriptions.get(key)?.unsubscribe();
        subscriptions.delete(key);
      },
      listen(kind: string, wanted: boolean) {
        const name = kind === 'clicks' ? kind : 'presses';
        const stopFormer = stops.get(name);

        if (wanted) stops.set(name, listeners[name]());
        stopFormer?.();
      },
      close: () => {
        push.close();
      },
      getInitialNotification: () => push.getInitialNotification(),
      signOut: () => push.signOut(),
      unsubscribe: (topics: string[]) => push.unsubscribe(topics),
      setActions: (category: string, buttons: Button[]) => push.setActions(category, buttons),
      setFocused: (focused: boolean) => push.setFocused(focused),
      setVisible: (match: Match | null) => push.setVisible(match),
      withdraw: (which: string | Match) => push.withdraw(which),
      setBadge: (count: number) => push.setBadge(count),
    },
  );
  const end = (): void => {
    if (ended) return;
    ended = true;
    push.close();
    port.close();
  };

  push
    .onOpen(() => {
      tell('hook', 'open');
    })
    .onClose(() => {
      tell('hook', 'close');
    })
    .onError((error) => {
      if (!(error instanceof NotHandled)) tell('report', toFailure(error));
    });
  port.on('message', ({ data }) => {
    try {
      const { config, letters } = data as Required<Parcel>;
      const texts = Object.entries(config).filter(([, value]) => typeof value === 'string');

      if (ended) return;
      client.config = { endpoint: '', project: '', ...Object.fromEntries(texts) };
      page.receive(letters);
    } catch (error) {
      console.error(`Push Relay cannot read what the page sent: ${asError(error).message}`);
      end();
    }
  });
  port.on('close', end);
  port.start();
  port.postMessage(true);
  return end;
}

/** Whether `folder` has a desktop file that the daemon would take for the app's. */
async function hasDesktopFile(folder: string, id: string, except: string): Promise<boolean> {
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    const path = join(folder, name);
    if (!name.endsWith('.desktop') || path === except) continue;
    if (name.replaceAll('/', '-') === `${id}.desktop`) return true;

    const text = await readFile(path, 'utf8').catch(() => '');
    if (/^StartupWMClass\s*=(.*)/m.exec(text)?.[1]?.trim() === id) return true;
  }
  return false;
}

/**
 * Gives an AppImage's notifications a name and an icon, and lets a click start it. The file is found
 * by its `StartupWMClass`: under the app's own id, it would hide that of a package installed later.
 */
async function describeAppImage(id: string): Promise<void> {
  const { APPIMAGE, APPDIR, XDG_DATA_HOME, XDG_DATA_DIRS } = process.env;
  // A program that is started from an AppImage inherits these.
  if (!APPIMAGE || !APPDIR || !process.execPath.startsWith(join(APPDIR, '/'))) return;

  const home = XDG_DATA_HOME || join(homedir(), '.local/share');
  const path = join(home, 'applications', `push-relay-${id}.desktop`);
  for (const folder of [home, ...(XDG_DATA_DIRS || '/usr/local/share:/usr/share').split(':')]) {
    // The AppImage adds its own folders to the list, and no other program sees those.
    if (join(folder, '/').startsWith(join(APPDIR, '/'))) continue;
    if (await hasDesktopFile(join(folder, 'applications'), id, path)) {
      await rm(path, { force: true });
      return;
    }
  }

  // The AppImage's own files are there only while it runs.
  const icon = join(app.getPath('userData'), 'push-relay-icon.png');
  const hasIcon = existsSync(join(APPDIR, '.DirIcon'));
  if (hasIcon && !existsSync(icon)) {
    await mkdir(dirname(icon), { recursive: true });
    await copyFile(join(APPDIR, '.DirIcon'), icon);
  }

  const escape = (value: string): string => value.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
  const command = `"${APPIMAGE.replace(/["`$\\]/g, '\\$&').replaceAll('%', '%%')}"`;
  const text = [
    '[Desktop Entry]',
    'Type=Application',
    `Name=${escape(app.getName())}`,
    `Exec=${escape(command)}`,
    ...(hasIcon ? [`Icon=${escape(icon)}`] : []),
    `StartupWMClass=${id}`,
    'NoDisplay=true\n',
  ].join('\n');
  if (text === (await readFile(path, 'utf8').catch(() => ''))) return;

  const draft = `${path}.${String(process.pid)}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, text);
  await rename(draft, path);
}

async function prepare({ app: id, daemon }: ServeOptions): Promise<void> {
  if (!mayInstall()) return;
  await Promise.all([
    daemon !== false && installDaemon(daemon ?? findDaemon(join(app.getAppPath(), 'package.json'))),
    describeAppImage(id.replace(/\/.*/, '')).catch((error: unknown) => {
      console.error(`Push Relay cannot write the app's desktop file: ${asError(error).message}`);
    }),
  ]);
}

/** The origin as Chromium writes it, of a URL that may also have a path. */
function toOrigin(url: string): string {
  const { protocol, host } = URL.canParse(url) && url.includes('://') ? new URL(url) : {};
  if (protocol) return `${protocol}//${host ?? ''}`;

  const text = "servePush needs the origin of the app's page, such as 'file://' or 'app://chat'.";
  throw new PushRelayError('InvalidArgument', text);
}

/**
 * Installs the daemon, and lets the window's page use it through `push-relay/renderer`. Call it
 * before the page loads. Only the top frame is served, and only while it is at `origin`.
 */
export function servePush(window: Pick<BrowserWindow, 'webContents'>, options: ServeOptions): void {
  const { webContents } = window;
  const origin = toOrigin(options.origin);
  // A wrong id is to fail here, and on every system.
  new Push(undefined, { app: options.app });

  const prepared = prepare(options);
  const ends = new Set<() => void>();
  const endAll = (): void => {
    for (const end of ends) end();
    ends.clear();
  };
  const isServed = (frame: WebFrameMain | null): boolean => {
    if (frame !== webContents.mainFrame) return false;
    if (frame.origin === origin) return true;
    console.error(`Push Relay serves ${origin}, so the page at ${frame.origin} gets no daemon.`);
    return false;
  };

  webContents.ipc.handle(
    CHANNEL,
    ({ senderFrame }) => isServed(senderFrame) && prepared.then(() => isAvailable()),
  );
  webContents.ipc.on(CHANNEL, ({ senderFrame, ports: [port] }) => {
    if (port && isServed(senderFrame)) ends.add(servePort(port, options));
    else port?.postMessage(false);
  });
  webContents.on('did-navigate', endAll).on('render-process-gone', endAll).on('destroyed', endAll);
}
