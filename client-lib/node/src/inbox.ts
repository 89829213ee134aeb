// Reads the app's inbox for as long as something listens, hands each entry to its callbacks, and
// acknowledges it.
//
// Reading goes in passes. A pass first makes sure that the stored sign-in is this app's user's, then
// reads from the oldest entry and waits for new ones. Whatever may have made that wrong or incomplete
// (another user, a failed call, a new callback for entries that were skipped) ends the pass and begins
// the next. No entry comes twice in a run, since its id is remembered until the daemon has deleted it.
//
// An entry is acknowledged when its callbacks have succeeded. After a failure it stays in the inbox
// for the next run; a press, which may hold what the user typed, is also tried again in this one.

import { Daemon, type Entry } from './daemon.js';
import { type Callback, type Report, callEach, hasCode, ignoreNotSignedIn } from './errors.js';
import type { SignIn } from './sign-in.js';
import type { Listeners } from './subscriptions.js';
import type { ButtonPress, PushNotificationOpened, RelayMessage, Status } from './types.js';

/** Reading pauses while this many callbacks have not settled, which bounds the memory. */
const MAX_UNSETTLED = 4096;
const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 300_000;
/** About 15 seconds, so that a restart or an upgrade of the daemon is no error. */
const FAILURES_BEFORE_REPORT = 6;
const FIRST_PRESS_RETRY_MS = 1000;
const PRESS_RETRIES = 5;

function retryDelay(failures: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), MAX_RETRY_MS);
}

const decoder = new TextDecoder();

function toMessage([, topic, text, qos, received, extra]: Entry): RelayMessage {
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

function toOpened([, topic, text]: Entry): PushNotificationOpened {
  return { topic, data: parseData(text) };
}

function toButtonPress(entry: Entry): ButtonPress {
  const { action, reply } = entry[5];
  const press = { ...toOpened(entry), action: action?.value as string, message: toMessage(entry) };
  return reply ? { ...press, reply: reply.value as string } : press;
}

function kindOf([, , , , , extra]: Entry): 'message' | 'click' | 'press' {
  if (extra.action) return 'press';
  return extra.opened?.value ? 'click' : 'message';
}

/** Remembers each entry from its delivery until its deletion, and acknowledges in batches. */
class Acknowledgements {
  readonly #daemon: Daemon;
  readonly #report: Report;
  readonly #delivered = new Set<number>();
  #due: number[] = [];
  #deleted: number[] = [];
  #sending?: Promise<void>;
  #retry?: NodeJS.Timeout;
  #failures = 0;

  constructor(daemon: Daemon, report: Report) {
    this.#daemon = daemon;
    this.#report = report;
  }

  has(id: number): boolean {
    return this.#delivered.has(id);
  }

  add(id: number): void {
    this.#delivered.add(id);
  }

  /** Lets an entry that was not acknowledged come again. */
  release(id: number): void {
    this.#delivered.delete(id);
  }

  /** The app is done with the entry. */
  settle(id: number): void {
    if (!this.#delivered.has(id)) return;
    if (this.#due.push(id) === 1) {
      queueMicrotask(() => {
        this.send();
      });
    }
  }

  /** For the start of a read: a read that began before an entry's deletion may still return it. */
  forgetDeleted(): void {
    for (const id of this.#deleted) this.#delivered.delete(id);
    this.#deleted = [];
  }

  /** The inbox is gone, and a new one may use the same ids. */
  clear(): void {
    this.#delivered.clear();
    this.#due = [];
    this.#deleted = [];
  }

  /** Sends what is due in the background, and tries again until that works. */
  send(): void {
    if (this.#sending) return;
    clearTimeout(this.#retry);
    this.flush(false).catch((error: unknown) => {
      // A daemon that stays away is the reader's to report.
      if (++this.#failures === 1 && !hasCode(error, 'Unavailable')) this.#report(error);
      this.#retry = setTimeout(() => {
        void this.#daemon.start();
        this.send();
      }, retryDelay(this.#failures)).unref();
    });
  }

  /** Resolves once the daemon has deleted all that was settled. */
  async flush(mayStart = true): Promise<void> {
    while (this.#sending ?? this.#due.length > 0) {
      await (this.#sending ??= this.#sendBatch(mayStart));
    }
  }

  async #sendBatch(mayStart: boolean): Promise<void> {
    const call = mayStart ? 'call' : 'callIfRunning';
    const batch = this.#due;

    this.#due = [];
    try {
      await this.#daemon[call]('Acknowledge', batch).catch(ignoreNotSignedIn);
      this.#deleted = this.#deleted.concat(batch);
      this.#failures = 0;
    } catch (error) {
      this.#due = batch.concat(this.#due);
      throw error;
    } finally {
      this.#sending = undefined;
    }
  }
}

/** Names an inbox. */
export function accountOf({ url, project, userId }: Status): string {
  return JSON.stringify([url, project, userId]);
}

interface Pass {
  /** Whether it asks for presses. */
  presses?: boolean;
  /** All that it may hand out has been. */
  caughtUp: boolean;
}

/** One inbox, from when it was found to be `owner`'s until another takes its place. */
interface Source {
  owner: string;
  account: string;
  /** The entries whose callbacks failed, with the timer of a press's next try. */
  failed: Map<number, NodeJS.Timeout | undefined>;
}

export class Inbox {
  readonly anyMessage = new Set<Callback<RelayMessage>>();
  readonly clicks = new Set<Callback<PushNotificationOpened>>();
  readonly presses = new Set<Callback<ButtonPress>>();
  readonly drained = new Set<Callback<undefined>>();

  readonly #daemon: Daemon;
  /** A connection of its own, because only leaving the bus ends a waiting `Receive`. */
  readonly #reader: Daemon;
  readonly #signIn: SignIn;
  readonly #listeners: Listeners;
  readonly #report: Report;
  readonly #acks: Acknowledgements;

  #pass?: Pass;
  #source?: Source;
  /** The owner for whom signing in has been considered. Two processes must not take turns at it. */
  #considered?: string;
  /** The daemon has announced a change, which may be one of user. */
  #inDoubt = false;
  #skipped = false;
  /** Only the first pass, and one that follows a full pause, may start the daemon. */
  #mayStart = false;
  #failures = 0;
  #unsettled = 0;
  #wakeUps = 0;
  #resume?: () => void;
  #signOuts = 0;
  #takenPresses: number[] = [];
  /** While `takeClicks` looks for clicks, they are left for it. */
  #clickSearches = 0;
  /** The last id of what waited when reading started, or Infinity until that is known. */
  #backlogEnd = Infinity;
  /** The callbacks and calls that `drained` waits for, and who has had it since the start. */
  #beforeDrained = 0;
  #toldDrained = new WeakSet<Callback<undefined>>();

  constructor(daemon: Daemon, signIn: SignIn, listeners: Listeners, report: Report) {
    this.#daemon = daemon;
    this.#signIn = signIn;
    this.#listeners = listeners;
    this.#report = report;
    this.#acks = new Acknowledgements(daemon, report);
    // A signal on this connection comes before the entries that were read after it.
    this.#reader = new Daemon(daemon.app, {
      onSignal: (name, [state]) => {
        if (name !== 'MessagesAvailable') this.#inDoubt = true;
        if (name === 'StateChanged' && state === 'signed-out') this.forget();
      },
      onStarted: () => {
        this.#inDoubt = true;
      },
    });
  }

  get isWanted(): boolean {
    return (
      this.anyMessage.size + this.clicks.size + this.presses.size > 0 || this.#listeners.anyActive
    );
  }

  start(): void {
    if (this.#pass) {
      if (this.#pass.presses === (this.presses.size === 0)) this.rewind();
      return;
    }
    this.#considered = undefined;
    this.#mayStart = true;
    this.#failures = 0;
    this.#backlogEnd = Infinity;
    this.#toldDrained = new WeakSet();
    this.#beginPass();
  }

  stop(): void {
    if (!this.#pass) return;
    this.#pass = undefined;
    this.#releaseFailed();
    this.#reader.bus.hold(false);
    this.#reader.bus.disconnect();
    this.#resume?.();
  }

  /** For a new callback, which may want what the others did not. */
  offerSkipped(): void {
    if (this.#skipped) this.rewind();
    this.#announceDrained();
  }

  rewind(): void {
    if (this.#pass) this.#beginPass();
  }

  /** The app has been signed out. Its next inbox may use the same ids. */
  forget(): void {
    this.#signOuts++;
    this.#releaseFailed();
    this.#source = undefined;
    this.#acks.clear();
    this.rewind();
  }

  /** The daemon, the app's state or its credential has changed, so what failed may work now. */
  wake(): void {
    this.#wakeUps++;
    this.#resume?.();
    this.#acks.send();
  }

  flush(): Promise<void> {
    return this.#acks.flush();
  }

  /** Holds `drained` back until `work` has settled. */
  async beforeDrained<T>(work: Promise<T>): Promise<T> {
    this.#beforeDrained++;
    try {
      return await work;
    } finally {
      this.#beforeDrained--;
      this.#announceDrained();
    }
  }

  /** Removes and returns the waiting clicks that no callback was given. */
  async takeClicks(): Promise<PushNotificationOpened[]> {
    this.#clickSearches++;
    try {
      const source = await this.#findSource(await this.#daemon.getStatus());
      const clicks: Entry[] = [];

      for (let after = 0; source;) {
        const read = this.#daemon.receive({ after, timeout: 0, presses: false });
        const entries = (await read.catch(ignoreNotSignedIn)) ?? [];
        const last = entries.at(-1);
        if (!last) break;
        after = Number(last[0]);
        clicks.push(...entries.filter((entry) => kindOf(entry) === 'click'));
      }
      if (!source || clicks.length === 0) return [];
      if (source.account !== accountOf(await this.#daemon.getStatus())) return [];

      const taken = clicks.filter(([id]) => this.#isCurrent(source) && !this.#acks.has(Number(id)));
      for (const [id] of taken) {
        this.#acks.add(Number(id));
        this.#acks.settle(Number(id));
      }
      return taken.map(toOpened);
    } finally {
      this.#clickSearches--;
    }
  }

  #beginPass(): void {
    const pass = { caughtUp: false };

    // Leaving the bus would give the presses that are in hand to another process.
    this.#takenPresses = this.#takenPresses.filter((id) => this.#acks.has(id));
    if (this.#takenPresses.length === 0 || this.#failures > 0) this.#reader.bus.disconnect();
    this.#reader.bus.hold(true);
    this.#resume?.();
    this.#skipped = false;
    this.#pass = pass;
    void this.#run(pass);
  }

  /** Never rejects. */
  async #run(pass: Pass): Promise<void> {
    // One crash of the daemon can fail several passes, of which only the one that started it counts.
    const counts = this.#mayStart;
    let wakeUps = this.#wakeUps;

    try {
      let source: Source | undefined;

      if (this.#mayStart) {
        await this.#reader.start();
        if (this.#pass !== pass) return;
        this.#mayStart = false;
      }
      while (!(source = await this.#findSource(await this.#reader.getStatus(false)))) {
        if (this.#pass !== pass) return;
        this.#failures = 0;
        if (wakeUps === this.#wakeUps) {
          this.#setCaughtUp(pass, !this.#signIn.isUnderWay);
          await this.#pause();
        }
        if (this.#pass !== pass) return;
        pass.caughtUp = false;
        wakeUps = this.#wakeUps;
      }
      wakeUps = this.#wakeUps;
      await this.#read(pass, source);
    } catch (error) {
      if (this.#pass !== pass) return;
      pass.caughtUp = false;
      if (hasCode(error, 'NotSignedIn') || hasCode(error, 'Cancelled')) this.forget();
      else if (counts || this.#failures === 0) this.#countFailure(error);
      if (this.#pass === pass && wakeUps === this.#wakeUps) {
        await this.#pause(retryDelay(this.#failures));
        if (wakeUps === this.#wakeUps) this.#mayStart = true;
      }
    }
    if (this.#pass === pass) this.#beginPass();
  }

  #countFailure(error: unknown): void {
    if (++this.#failures === FAILURES_BEFORE_REPORT) this.#report(error);
  }

  /** The stored inbox, if it may be read. Where it is a former user's, this signs the new one in. */
  async #findSource(status: Status): Promise<Source | undefined> {
    const signIn = this.#signIn;
    const { owner } = signIn;

    if (this.#considered !== owner && !signIn.isUnderWay) {
      if (signIn.isWanted && status.state !== 'signed-out' && !signIn.accepts(status)) {
        signIn.invalidate();
        status = await signIn.ensure().catch((error: unknown) => {
          if (hasCode(error, 'Unavailable')) throw error;
          this.#report(error);
          return status;
        });
      }
      this.#considered = owner;
    }
    if (owner !== signIn.owner || !signIn.accepts(status)) return undefined;

    const account = accountOf(status);
    if (this.#source?.account !== account || this.#source.owner !== owner) {
      this.#releaseFailed();
      this.#source = { owner, account, failed: new Map() };
    }
    return this.#source;
  }

  #isCurrent(source: Source): boolean {
    return this.#source === source && this.#signIn.owner === source.owner;
  }

  /** Returns when the pass is over. */
  async #read(pass: Pass, source: Source): Promise<void> {
    let after = 0;

    while (this.#pass === pass) {
      if (this.#unsettled >= MAX_UNSETTLED) {
        await this.#pause();
        continue;
      }

      const presses = (pass.presses = this.presses.size > 0);
      const timeout = pass.caughtUp ? -1 : 0;
      this.#acks.forgetDeleted();
      const entries = await this.#reader.receive({ after, timeout, presses });
      if (this.#pass !== pass) return;
      this.#failures = 0;

      if (entries.length === 0) {
        this.#backlogEnd = Math.min(this.#backlogEnd, after);
        this.#setCaughtUp(pass, true);
      } else if (this.#inDoubt) {
        this.#inDoubt = false;
        if (source.account !== accountOf(await this.#reader.getStatus(false))) return;
      }
      for (const entry of entries) {
        const id = Number(entry[0]);

        if (this.#pass !== pass || !this.#isCurrent(source)) return;
        // A press that another process has let go of comes out of order.
        after = Math.max(after, id);
        if (!this.#acks.has(id)) this.#handOver(source, id, entry, 0);
      }
    }
  }

  /** Whether the callbacks succeeded, or nothing if the entry has none and so is to wait. */
  #call(source: Source, id: number, entry: Entry): boolean | Promise<boolean> | undefined {
    const call = <T>(callbacks: Callback<T>[], convert: (entry: Entry) => T) =>
      callEach(callbacks, convert(entry), this.#report, () => this.#isCurrent(source));

    switch (kindOf(entry)) {
      case 'message': {
        const callbacks = this.#listeners.callbacksFor(entry[1]).concat([...this.anyMessage]);
        return callbacks.length > 0 ? call(callbacks, toMessage) : undefined;
      }
      case 'press':
        if (this.presses.size === 0) return undefined;
        this.#takenPresses = [...this.#takenPresses.filter((other) => this.#acks.has(other)), id];
        return call([...this.presses], toButtonPress);
      case 'click': {
        // One that nothing heard is dropped, or the next start would take it for its cause.
        const mayBeAskedFor = this.clicks.size === 0 || this.#clickSearches > 0;
        if (id <= this.#backlogEnd && mayBeAskedFor) return undefined;
        return call([...this.clicks], toOpened);
      }
    }
  }

  #handOver(source: Source, id: number, entry: Entry, retries: number): void {
    const signOuts = this.#signOuts;
    const waited = !this.#pass?.caughtUp;
    const finish = (succeeded: boolean): void => {
      if (signOuts !== this.#signOuts) return;
      if (succeeded || kindOf(entry) === 'click') this.#acks.settle(id);
      else this.#keep(source, id, entry, retries);
    };

    this.#acks.add(id);
    const outcome = this.#call(source, id, entry);
    if (outcome === undefined) {
      this.#acks.release(id);
      this.#skipped = true;
    } else if (typeof outcome === 'boolean') {
      finish(outcome);
    } else {
      this.#unsettled++;
      const settled = outcome.then((succeeded) => {
        finish(succeeded);
        if (this.#unsettled-- === MAX_UNSETTLED) this.#resume?.();
      });
      if (waited) void this.beforeDrained(settled);
    }
  }

  #keep(source: Source, id: number, entry: Entry, retries: number): void {
    if (!this.#pass || this.#source !== source) {
      this.#acks.release(id);
      return;
    }

    const retry = (): void => {
      if (!this.#isCurrent(source)) return;
      source.failed.delete(id);
      this.#handOver(source, id, entry, retries + 1);
    };
    const again = kindOf(entry) === 'press' && retries < PRESS_RETRIES;
    source.failed.set(
      id,
      again ? setTimeout(retry, FIRST_PRESS_RETRY_MS * 2 ** retries) : undefined,
    );
  }

  #releaseFailed(): void {
    for (const [id, timer] of this.#source?.failed ?? []) {
      clearTimeout(timer);
      this.#acks.release(id);
    }
    this.#source?.failed.clear();
  }

  #setCaughtUp(pass: Pass, caughtUp: boolean): void {
    pass.caughtUp = caughtUp;
    this.#announceDrained();
  }

  /** The acknowledgements go first, since an app may well exit in this callback. */
  #announceDrained(): void {
    const due = (): Callback<undefined>[] =>
      this.#pass?.caughtUp && this.#beforeDrained === 0
        ? [...this.drained].filter((callback) => !this.#toldDrained.has(callback))
        : [];
    const announce = (): void => {
      const callbacks = due();
      for (const callback of callbacks) this.#toldDrained.add(callback);
      void callEach(callbacks, undefined, this.#report);
    };
    // An app that subscribes twice in a row makes its second call before this.
    const announceSoon = () => setImmediate(announce);

    if (due().length > 0) this.flush().then(announceSoon, announceSoon);
  }

  #pause(milliseconds?: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = milliseconds === undefined ? undefined : setTimeout(resolve, milliseconds);
      this.#resume = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
