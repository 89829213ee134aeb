// What `push-relay publish` does, with MQTT.js. Prints the seconds from connecting to the last
// PUBACK, so the start of Node.js is left out.
// Usage: publish.js URL TOKENS-FILE PAYLOAD
const fs = require('node:fs');
const mqtt = require('mqtt');

const WIDEST_WINDOW = 256;
const [url, file, payload] = process.argv.slice(2);
const tokens = fs.readFileSync(file, 'utf8').trim().split('\n');
const properties = { contentType: 'application/json', messageExpiryInterval: 86400 };
const start = performance.now();
const client = mqtt.connect(url, { protocolVersion: 5, keepalive: 30, reconnectPeriod: 0 });
let next = 0;

async function keepPublishing() {
  while (next < tokens.length) {
    await client.publishAsync(`appwrite/push/${tokens[next++]}`, payload, { qos: 1, properties });
  }
}

client.on('connect', async (connack) => {
  const window = Math.min(connack.properties?.receiveMaximum ?? Infinity, WIDEST_WINDOW);
  client.stream.setNoDelay(true);
  await Promise.all(Array.from({ length: window }, keepPublishing));
  console.log((performance.now() - start) / 1000);
  client.end();
});
