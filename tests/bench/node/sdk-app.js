// An app on the Push class of PACKAGE: appwrite or push-relay. It reports as `app receive` does.
// Usage: sdk-app.js PACKAGE URL EVERY, with a made-up JWT in the variable JWT
const { Client } = require('appwrite');

const [name, url, every] = [process.argv[2], process.argv[3], Number(process.argv[4])];
const { Push } = require(name);
const client = new Client().setProject('bench').setPushEndpoint(url).setJWT(process.env.JWT);
client.setEndpoint(`${url.replace('wss', 'https')}/v1`);
const push = new Push(client, { app: 'org.example.Node' });
const now = () => Number(process.hrtime.bigint() / 1000n);
let count = 0;

// Only our package has flush(), which waits until the daemon has the acknowledgements.
async function report() {
  const received = now();
  if (push.flush) await push.flush();
  console.log(JSON.stringify({ received, done: now() }));
}

function onMessage({ data }) {
  if (data.length > 0 && ++count % every === 0) report();
}

push.subscribe(onMessage, { background: false }).then(report);
