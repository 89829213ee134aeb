// Apart from daemon.ts, so that an app's compiler never reads the D-Bus package's declarations,
// which have errors.

import { Bus } from './bus.js';
import { getInterfaceVersion } from './daemon.js';

/**
 * Whether Push Relay can be used here, with at least that version of its interface. It starts the
 * daemon if need be, never rejects, and is false on any system but Linux.
 */
export async function isAvailable(version = 1): Promise<boolean> {
  if (process.platform !== 'linux') return false;
  return getInterfaceVersion(new Bus()).then(
    (found) => found >= version,
    () => false,
  );
}
