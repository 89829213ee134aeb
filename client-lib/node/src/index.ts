export { isAvailable } from './availability.js';
export { PushRelayError } from './errors.js';
export { Push } from './push.js';
export type * from './types.js';
