export { isAvailable } from './daemon';
export { PushRelayError } from './errors';
export { Push } from './push';
export type * from './types';
