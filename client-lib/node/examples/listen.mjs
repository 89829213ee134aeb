// Prints the user's messages, beginning with those that came while it was not running.
// Usage: APPWRITE_SESSION=… node listen.mjs ENDPOINT PROJECT [PUSH_ENDPOINT]
import { Client } from 'appwrite';
import { Push } from 'push-relay';

const [endpoint, project, pushEndpoint] = process.argv.slice(2);
const client = new Client().setEndpoint(endpoint).setProject(project);
client.setSession(process.env.APPWRITE_SESSION);
if (pushEndpoint) client.setPushEndpoint(pushEndpoint);

const push = new Push(client, { app: 'org.example.Shop' });
push.onNotificationOpened(({ data }) => console.log('clicked', data));
await push.subscribe((message) => console.log(message.topic, message.data));
console.log('listening');
process.on('SIGINT', () => push.close());
