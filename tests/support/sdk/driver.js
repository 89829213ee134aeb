// Calls Appwrite's own SDKs for a test. Each line of input is [command, ...arguments], and is
// answered by {result} or {error}. What the Web SDK receives is printed as {message}.
const readline = require('node:readline');
const web = require('appwrite');
const server = require('node-appwrite');

const print = (value) => console.log(JSON.stringify(value));
const onMessage = ({ topic, data, qos }) => print({ message: { topic, data, qos } });
let details;
let push;

const configure = (client) => client.setEndpoint(details.endpoint).setProject(details.project);

const commands = {
  use(given) {
    details = given;
  },

  signIn({ jwt, session }) {
    const client = configure(new web.Client()).setPushEndpoint(details['push-endpoint']);
    push = new web.Push(jwt ? client.setJWT(jwt) : client.setSession(session));
    push.onError(() => {}); // A failed subscribe() is reported by its promise too.
  },

  async subscribe(topic) {
    await (topic ? push.subscribe(topic, onMessage) : push.subscribe(onMessage));
  },

  send(key, message) {
    const messaging = new server.Messaging(configure(new server.Client()).setKey(key));
    return messaging.createPush({ messageId: server.ID.unique(), ...message });
  },

  // Any call of a service: of the Web SDK with a session, or of the Node.js SDK with a key.
  invoke({ key, session }, service, method, parameters) {
    const sdk = key ? server : web;
    const client = configure(new sdk.Client());
    return new sdk[service](key ? client.setKey(key) : client.setSession(session))[method](
      parameters ?? undefined,
    );
  },

  // As a server-rendered app does: the server logs in, and hands the session to the client.
  async logIn(key, email, password) {
    const trusted = new server.Account(configure(new server.Client()).setKey(key));
    const { secret } = await trusted.createEmailPasswordSession({ email, password });
    const account = new web.Account(configure(new web.Client()).setSession(secret));
    return { user: (await account.get()).$id, ...(await account.createJWT()) };
  },
};

readline
  .createInterface({ input: process.stdin })
  .on('line', async (line) => {
    const [command, ...args] = JSON.parse(line);
    try {
      print({ result: (await commands[command](...args)) ?? null });
    } catch (error) {
      print({ error: error.message });
    }
  })
  .on('close', () => process.exit());
