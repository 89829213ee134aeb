// An app on Appwrite's Web SDK. It reports as `app receive` does.
// Usage: sdk-app.js URL EVERY, with a made-up JWT in the variable JWT
const { Client, Push } = require('appwrite');

const [url, every] = [process.argv[2], Number(process.argv[3])];
const client = new Client().setProject('bench').setPushEndpoint(url).setJWT(process.env.JWT);
let count = 0;

function report() {
  const now = Number(process.hrtime.bigint() / 1000n);
  console.log(JSON.stringify({ received: now, done: now }));
}

function onMessage({ data }) {
  if (data.length > 0 && ++count % every === 0) report();
}

new Push(client).subscribe(onMessage, { background: false }).then(report);
