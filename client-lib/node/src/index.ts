export { PushRelayError } from './errors.js';
export { installDaemon, isAvailable } from './host.js';
export { Push } from './push.js';
export type * from './types.js';
