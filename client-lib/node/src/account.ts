// Works out the account from the app's options and its Appwrite client. Pages use this too, so it
// needs nothing of Node.js.

import { PushRelayError } from './errors.js';
import type { AccountOptions, AppwriteClient } from './types.js';

const CREDENTIAL_KEYS = ['jwt', 'session', 'username'] as const;

export const NO_CREDENTIAL = {
  jwt: undefined,
  session: undefined,
  username: undefined,
  password: undefined,
};

export function hasCredential(options: AccountOptions): boolean {
  return CREDENTIAL_KEYS.some((key) => options[key]);
}

/** Going on without the credential that the app meant to give would act as the previous user. */
export function refuseEmptyCredential(options: AccountOptions): void {
  const isEmpty = (key: keyof typeof NO_CREDENTIAL): boolean => {
    const value: unknown = options[key];
    if (key !== 'password' && typeof value === 'string') return value.trim() === '';
    return key in options && !hasCredential(options);
  };
  const key = [...CREDENTIAL_KEYS, 'password' as const].find(isEmpty);
  if (!key) return;

  const hint = " After a login, the SDK's session.secret is empty: give Push the client instead.";
  const text =
    key === 'password'
      ? 'The option "password" needs a "username".'
      : `The option "${key}" is empty.${key === 'session' ? hint : ''}`;
  throw new PushRelayError('InvalidArgument', text);
}

/** The project's session in a `Cookie` header, or in the JSON of `cookieFallback`. */
function findCookie(text: string | null | undefined, project: string): string | undefined {
  if (!text?.includes('a_session_')) return undefined;

  const cookies = text.matchAll(/\ba_session_([\w.-]+)(?:=|"\s*:\s*)"?([^;,"\s]+)/g);
  for (const [, name, value] of cookies) if (name === project) return value?.replaceAll('\\', '');
  return undefined;
}

/** The client's session, or else the one that the SDK keeps after a login in a page. */
export function sessionOf({ config }: AppwriteClient, project: string): string | undefined {
  const session = config.session || findCookie(config.cookie, project);
  if (session || typeof window === 'undefined') return session;
  try {
    return findCookie(window.localStorage.getItem('cookieFallback'), project);
  } catch {
    // The page may not use its storage.
    return undefined;
  }
}

/** Each message is checked against the present user, so a credential is decoded only once. */
const userIds = new Map<string, string>();

/** A credential that names no user stands for itself. Judging it is for the daemon. */
function readUserId(credential: string, key: 'userId' | 'id'): string {
  let id: unknown = userIds.get(credential);
  if (id) return id as string;

  try {
    const encoded = key === 'userId' ? (credential.split('.')[1] ?? '') : credential;
    const binary = atob(decodeURIComponent(encoded).replaceAll('-', '+').replaceAll('_', '/'));
    const json = new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0)));
    id = (JSON.parse(json) as Record<string, unknown>)[key];
  } catch {
    id = undefined;
  }
  const userId = typeof id === 'string' && id ? id : credential;
  if (userIds.size >= 16) userIds.clear();
  userIds.set(credential, userId);
  return userId;
}

function userOf({ jwt, session, username, project }: AccountOptions): string {
  if (jwt) return readUserId(jwt, 'userId');
  if (session) return readUserId(findCookie(session, project ?? '') ?? session, 'id');
  return username ?? '';
}

/** A session outlasts a JWT. But a JWT of another user is whom the SDK's requests act as. */
function credentialOf(client: AppwriteClient, project: string): AccountOptions | undefined {
  const { jwt } = client.config;
  const session = sessionOf(client, project);

  if (jwt && userOf({ jwt }) !== userOf({ session, project })) return { jwt };
  return session ? { session } : undefined;
}

/** The keys of `SignIn` as they are now, or nothing while there is no credential. */
export function findAccount(
  client: AppwriteClient | undefined,
  options: AccountOptions,
): AccountOptions | undefined {
  const config = client?.config;
  const project = options.project || config?.project || undefined;
  const credential = hasCredential(options) ? {} : client && credentialOf(client, project ?? '');

  return (
    credential && {
      ...options,
      endpoint: options.endpoint || config?.endpoint || undefined,
      pushEndpoint: options.pushEndpoint || config?.endpointPush || undefined,
      clientId: options.clientId || config?.pushClientId || undefined,
      project,
      ...credential,
    }
  );
}

/** The project and the user, to whom messages belong, as one string to compare. */
export function toOwner(project: string | undefined, userId: string): string {
  return `${project ?? ''}\n${userId}`;
}

/** Whom `findAccount` would sign in. */
export function findOwner(
  client: AppwriteClient | undefined,
  options: AccountOptions = {},
): string | undefined {
  const project = options.project || client?.config.project;
  const credential = hasCredential(options)
    ? options
    : client && credentialOf(client, project ?? '');

  return credential && toOwner(project, userOf({ ...credential, project }));
}
