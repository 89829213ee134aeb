export { isAvailable } from './availability';
export { PushRelayError } from './errors';
export { Push } from './push';
export type * from './types';
