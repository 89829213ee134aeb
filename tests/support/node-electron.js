// Stands in for the `electron` module of a main process, with real Chromium behind it.
//
// A window is a Chromium tab, driven over the DevTools protocol. Its preload script runs in an isolated
// world of every frame, and may require nothing but `electron`. A MessagePort is real within Chromium,
// and is carried to this process as JSON that keeps what a structured clone would.
const { spawn } = require('node:child_process');
const { EventEmitter } = require('node:events');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');

const WORLD = 'preload';
const userData = join(process.env.XDG_CONFIG_HOME, 'Team Chat');
const FLAGS = [
  '--headless',
  '--no-sandbox',
  '--disable-gpu',
  '--no-first-run',
  '--password-store=basic',
  '--disable-background-networking',
  '--disable-component-update',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--remote-debugging-pipe',
  `--user-data-dir=${userData}`,
];

// These three also run in the page.
function encode(value) {
  return JSON.stringify({ value }, function (key, converted) {
    const view = this[key];
    if (view === undefined) return { $undefined: true };
    if (!(view instanceof Uint8Array)) return converted;
    return { $buffer: [...new Uint8Array(view.buffer)], at: view.byteOffset, size: view.length };
  });
}

function decode(text) {
  return JSON.parse(text, (_, value) => {
    if (value?.$buffer) return new Uint8Array(value.$buffer).subarray(value.at).subarray(0, value.size);
    return value?.$undefined ? undefined : value;
  }).value;
}

function makeRequire(world) {
  const receivers = [];
  const send = (kind, channel, receive) => {
    const id = receivers.push(receive) - 1;
    world.toMain(encode({ kind, channel, id }));
    return id;
  };
  const ipcRenderer = {
    invoke: (channel) =>
      new Promise((resolve, reject) => {
        send('invoke', channel, ({ result, error }) =>
          error ? reject(new Error(error)) : resolve(result),
        );
      }),
    postMessage(channel, _message, [port]) {
      const id = send('port', channel, (data) => port.postMessage(data));
      port.onmessage = ({ data }) => world.toMain(encode({ kind: 'message', id, data }));
    },
  };

  world.fromMain = (id, text) => receivers[id](decode(text));
  return (name) => {
    if (name !== 'electron') throw new Error(`A sandboxed preload script cannot require ${name}`);
    return { ipcRenderer };
  };
}

class Chromium extends EventEmitter {
  #lastId = 0;

  constructor() {
    const stdio = ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'];
    let unread = '';

    super();
    this.process = spawn('chromium', FLAGS, { stdio });
    this.process.stdio[3].on('error', () => {});
    this.process.stdio[4].setEncoding('utf8').on('data', (text) => {
      const records = (unread + text).split('\0');
      unread = records.pop();
      for (const record of records.map((json) => JSON.parse(json))) {
        this.emit(record.id ?? `${record.sessionId} ${record.method}`, record);
      }
    });
  }

  call(method, params, sessionId) {
    const id = ++this.#lastId;
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    return new Promise((resolve, reject) => {
      this.once(id, ({ result, error }) =>
        error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result),
      );
    });
  }
}

let chromium;

class BrowserWindow {
  static #all = [];
  static getAllWindows = () => BrowserWindow.#all;

  #handlers = new Map();
  #contexts = new Map();
  #frames = new Map();
  #session;
  #opened;

  constructor({ webPreferences: { preload } = {} } = {}) {
    const ipc = new EventEmitter();

    ipc.handle = (channel, handler) => this.#handlers.set(channel, handler);
    this.webContents = Object.assign(new EventEmitter(), { ipc });
    this.#opened = this.#open(preload);
    BrowserWindow.#all.push(this);
  }

  show() {}

  loadFile(path) {
    return this.loadURL(pathToFileURL(path).href);
  }

  loadURL(url) {
    const navigate = async () => {
      const loaded = new Promise((done) => chromium.once(`${this.#session} Page.loadEventFired`, done));
      await this.devTools('Page.navigate', { url });
      await loaded;
    };
    return (this.loaded = this.#opened.then(navigate));
  }

  /** For tests, as are `loaded` and `devTools`: runs the body of an async function in the page. */
  async evaluate(code) {
    const expression = `(async () => { ${code} })()`;
    const options = { expression, awaitPromise: true, returnByValue: true };

    await this.loaded;
    const { result, exceptionDetails } = await this.devTools('Runtime.evaluate', options);
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  devTools(method, params) {
    return chromium.call(method, params, this.#session);
  }

  async #open(preload) {
    chromium ??= new Chromium();
    // Electron grants every permission unless the app says otherwise.
    await chromium.call('Browser.grantPermissions', { permissions: ['notifications'] });
    const { targetId } = await chromium.call('Target.createTarget', { url: 'about:blank' });
    const attached = await chromium.call('Target.attachToTarget', { targetId, flatten: true });
    const on = (name, handle) =>
      chromium.on(`${attached.sessionId} ${name}`, ({ params }) => handle(params));

    this.#session = attached.sessionId;
    on('Page.frameNavigated', ({ frame: { id, parentId, securityOrigin, url } }) => {
      this.#frames.set(id, { origin: url.startsWith('file:') ? 'file://' : securityOrigin });
      if (parentId) return;
      this.webContents.mainFrame = this.#frames.get(id);
      this.webContents.emit('did-navigate');
    });
    on('Runtime.executionContextCreated', ({ context: { id, auxData } }) => {
      this.#contexts.set(id, { frameId: auxData.frameId, ports: new Map() });
    });
    on('Runtime.bindingCalled', ({ executionContextId, payload }) => {
      this.#receive(executionContextId, decode(payload));
    });
    await this.devTools('Page.enable');
    await this.devTools('Runtime.enable');
    if (!preload) return;

    const source = `${encode}; ${decode};
      ((require) => { ${readFileSync(preload, 'utf8')}\n })((${makeRequire})(globalThis))`;
    await this.devTools('Runtime.addBinding', { name: 'toMain', executionContextName: WORLD });
    await this.devTools('Page.addScriptToEvaluateOnNewDocument', { source, worldName: WORLD });
  }

  async #receive(contextId, { kind, channel, id, data }) {
    const { frameId, ports } = this.#contexts.get(contextId);
    const senderFrame = this.#frames.get(frameId) ?? null;
    const answer = (value) => {
      const expression = `fromMain(${id}, ${JSON.stringify(encode(value))})`;
      // The page may have gone.
      this.devTools('Runtime.evaluate', { expression, contextId }).catch(() => {});
    };

    if (kind === 'message') {
      ports.get(id)?.emit('message', { data, ports: [] });
    } else if (kind === 'port') {
      const methods = { postMessage: answer, start() {}, close: () => ports.delete(id) };
      ports.set(id, Object.assign(new EventEmitter(), methods));
      this.webContents.ipc.emit(channel, { senderFrame, ports: [ports.get(id)] });
    } else if (this.#handlers.has(channel)) {
      answer({ result: await this.#handlers.get(channel)({ senderFrame }) });
    } else {
      answer({ error: `No handler registered for '${channel}'` });
    }
  }
}

const app = Object.assign(new EventEmitter(), {
  whenReady: () => Promise.resolve(),
  requestSingleInstanceLock: () => true,
  getAppPath: () => process.env.ELECTRON_APP_PATH,
  getName: () => 'Team Chat',
  getPath: () => userData,
  async quit() {
    for (const window of BrowserWindow.getAllWindows().splice(0)) window.webContents.emit('destroyed');
    if (!chromium) return;
    const ended = new Promise((resolve) => chromium.process.once('exit', resolve));
    chromium.call('Browser.close');
    await ended;
    chromium = undefined;
  },
});

module.exports = { BrowserWindow, app };
