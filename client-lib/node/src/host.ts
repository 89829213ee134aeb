// Whether this computer has the daemon, and installing the one that the package carries. Apart from
// daemon.ts, so that an app's compiler never reads the D-Bus package's declarations, which have errors.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

import { Bus, getGivenAddress } from './bus.js';
import { getInterfaceVersion } from './daemon.js';
import { asError } from './errors.js';

const INTERFACE_VERSION = 3;
const INSTALL_TIMEOUT_MS = 120_000;

/**
 * Whether there is a daemon that this package can use, with at least that version of the interface.
 * It starts the daemon if need be, never rejects, and is false on any system but Linux.
 */
export async function isAvailable(version = INTERFACE_VERSION): Promise<boolean> {
  if (process.platform !== 'linux') return false;
  return getInterfaceVersion(new Bus()).then(
    (found) => found >= Math.max(version, INTERFACE_VERSION),
    () => false,
  );
}

/** @internal Bundled code has left its package, so the search is also made from the app's files. */
export function findDaemon(appFile = process.argv[1]): string | undefined {
  for (const file of [typeof __filename === 'string' ? __filename : undefined, appFile]) {
    try {
      const manifest = createRequire(file ?? '').resolve('push-relay/package.json');
      const daemon = join(dirname(manifest), 'bin', process.arch, 'push-relayd');
      if (existsSync(daemon)) return daemon;
    } catch {
      // The package is not to be found from there.
    }
  }
  return undefined;
}

/** @internal A sandbox has a home of its own, where the desktop would never find the daemon. */
export function mayInstall(): boolean {
  const { FLATPAK_ID, SNAP } = process.env;
  return process.platform === 'linux' && !FLATPAK_ID && !SNAP && !existsSync('/.flatpak-info');
}

/**
 * Installs the daemon at `path`, by default the package's own, for this user, unless the computer has
 * one as new. Call it at each start. Resolves to whether that daemon or a newer one now answers, and
 * never rejects: the cause of a failure goes to the console. It does nothing, and is false, in a
 * Flatpak or a Snap, and on any system but Linux.
 */
export async function installDaemon(path?: string): Promise<boolean> {
  if (!mayInstall()) return false;

  // The daemon is made for the system's libraries, and an AppImage puts its own before them.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith('LD_')),
  );
  env.DBUS_SESSION_BUS_ADDRESS = getGivenAddress();
  try {
    const daemon = path ?? findDaemon();
    if (!daemon) throw new Error(`The package has no bin/${process.arch}/push-relayd here.`);
    // Of the ways to run a program, only execFile reaches into Electron's archives.
    await new Promise<void>((resolve, reject) => {
      execFile(daemon, ['--install'], { env, timeout: INSTALL_TIMEOUT_MS }, (error, _, stderr) => {
        if (error) reject(new Error(stderr.trim() || error.message));
        else resolve();
      });
    });
    return true;
  } catch (error) {
    console.error(`Push Relay cannot install its daemon: ${asError(error).message}`);
    return false;
  }
}
