// Works out the account from the app's options and its Appwrite client.

import type { AccountOptions, AppwriteClient } from './types.js';

type Credential = Pick<AccountOptions, 'jwt' | 'session' | 'username' | 'password'>;

interface Page {
  window: { localStorage: { getItem(key: string): string | null } };
}

/** Where the SDK keeps the session after a login in a page. */
function readFallbackCookie(name: string): string | undefined {
  try {
    const stored = (globalThis as unknown as Page).window.localStorage.getItem('cookieFallback');
    return (JSON.parse(stored ?? '{}') as Record<string, string | undefined>)[name];
  } catch {
    return undefined;
  }
}

function readCookie(header: string, name: string): string | undefined {
  const pairs = header.split(';').map((pair) => pair.trim());
  return pairs.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** The JWT comes first, as in the SDK, whose other requests then act as its user too. */
function credentialOf({ config }: AppwriteClient, project: string): Credential | undefined {
  if (config.jwt) return { jwt: config.jwt };

  const name = `a_session_${project}`;
  const session =
    config.session || readCookie(config.cookie ?? '', name) || readFallbackCookie(name);
  return session ? { session } : undefined;
}

/** The keys of `SignIn` as they are now, or nothing while there is no credential. */
export function findAccount(
  client: AppwriteClient | undefined,
  options: AccountOptions,
): AccountOptions | undefined {
  const config = client?.config;
  const project = options.project || config?.project || undefined;
  const given = options.jwt || options.session || options.username;
  const credential = given ? {} : client && credentialOf(client, project ?? '');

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
