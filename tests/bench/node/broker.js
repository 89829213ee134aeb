// A wss broker that accepts everybody and costs next to nothing while it is measured against.
// It also serves an image, and makes any push target and subscriber row.
// Each line of input is [command, ...arguments], and is answered by a line of JSON.
// Usage: broker.js KEY CERTIFICATE
const crypto = require('node:crypto');
const fs = require('node:fs');
const https = require('node:https');
const readline = require('node:readline');
const { setTimeout } = require('node:timers/promises');
const mqtt = require('mqtt-packet');
const { WebSocketServer } = require('ws');

const V5 = { protocolVersion: 5 };
const ENVELOPE_SIZE = 250;
const IMAGE_SIZE = 200 * 1024;
const PUBACK = 0x40;

const now = () => Number(process.hrtime.bigint() / 1000n);
const links = new Set();
const pings = [];
const targets = [];
let delay = 0;
let writes = 0;
let burst = Buffer.alloc(0);
let burstCount = 0;
let sequence = 0;
let acknowledged = 0;
let onAcknowledged = null;

// The size of the packet at `start`, or 0 while it is incomplete.
function measure(bytes, start) {
  for (let i = 1, length = 0; start + i < bytes.length; i++) {
    length += (bytes[start + i] & 0x7f) << (7 * (i - 1));
    if (bytes[start + i] < 0x80) return start + i + 1 + length <= bytes.length ? i + 1 + length : 0;
  }
  return 0;
}

function answer({ cmd, messageId, properties, subscriptions, unsubscriptions }) {
  switch (cmd) {
    case 'connect': {
      const { authenticationMethod } = properties;
      return { cmd: 'connack', reasonCode: 0, properties: { authenticationMethod } };
    }
    case 'subscribe':
      return { cmd: 'suback', messageId, granted: subscriptions.map(({ qos }) => qos) };
    case 'unsubscribe':
      return { cmd: 'unsuback', messageId, granted: unsubscriptions.map(() => 0) };
    case 'pingreq':
      pings.push(now());
      return { cmd: 'pingresp' };
    default:
      return null;
  }
}

function serve(webSocket, { socket }) {
  const parser = mqtt.parser(V5);
  let rest = Buffer.alloc(0);

  links.add(socket);
  parser.on('packet', (packet) => {
    const reply = answer(packet);
    if (reply) webSocket.send(mqtt.generate(reply, V5));
  });
  webSocket.on('close', () => links.delete(socket));
  webSocket.on('error', () => {});
  // PUBACKs are only counted: parsing them would take the processor from the receiver.
  webSocket.on('message', (data) => {
    const bytes = rest.length ? Buffer.concat([rest, data]) : data;
    let at = 0;
    for (let size; (size = measure(bytes, at)); at += size) {
      if (bytes[at] !== PUBACK) parser.parse(bytes.subarray(at, at + size));
      else if (++acknowledged === burstCount) onAcknowledged();
    }
    rest = bytes.subarray(at);
  });
}

// Appwrite's ids are a time in 13 hexadecimal digits, then 7 random ones.
function makeId(random) {
  const noise = crypto.randomBytes(10).toString('hex');
  return random ? noise : (0x6890a1c200000 + ++sequence).toString(16) + noise.slice(0, 7);
}

// One WebSocket message for each packet, as Appwrite sends them.
function makeFrame(topic, packetId, messageId, image) {
  const envelope = {
    messageId,
    priority: 'high',
    data: { orderId: '42', status: 'shipped' },
    notification: { title: 'Your order has shipped', body: '', image },
  };
  envelope.notification.body = 'x'.repeat(ENVELOPE_SIZE - JSON.stringify(envelope).length);
  const payload = JSON.stringify(envelope);
  const packet = mqtt.generate({ cmd: 'publish', topic, qos: 1, messageId: packetId, payload }, V5);
  return Buffer.concat([Buffer.from([0x82, 126, packet.length >> 8, packet.length & 0xff]), packet]);
}

const commands = {
  // At most 65,535, the number of packet ids.
  prepare(count, topics, randomIds) {
    const frame = (_, i) => makeFrame(topics[i % topics.length], i + 1, makeId(randomIds));
    burst = Buffer.concat(Array.from({ length: count }, frame));
    burstCount = count;
    return count;
  },

  prepareImage(topic) {
    const image = `https://127.0.0.1:${server.address().port}/image.png`;
    burst = makeFrame(topic, 1, makeId(false), image);
    burstCount = 1;
    return 1;
  },

  // Sends what was prepared to the newest connection, and answers after the last PUBACK.
  fire: () =>
    new Promise((resolve) => {
      const sent = now();
      acknowledged = 0;
      onAcknowledged = () => resolve({ sent, acknowledged: now() });
      [...links].at(-1).write(burst);
    }),

  // How many milliseconds each REST call takes.
  delay: (milliseconds) => (delay = milliseconds),

  status: () => ({ connections: links.size, pings, writes }),
};

async function serveHttp(request, response) {
  if (request.url === '/image.png') {
    response.writeHead(200, { 'Content-Type': 'image/png' }).end(Buffer.alloc(IMAGE_SIZE));
    return;
  }
  const body = Buffer.concat(await request.toArray());
  const send = (status, reply) =>
    response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(reply));

  await setTimeout(delay);
  if (request.method === 'GET') return send(200, { $id: 'ada', targets });
  writes++;
  if (request.method === 'DELETE') return send(204);
  const { targetId, subscriberId, ...members } = JSON.parse(body);
  if (subscriberId) return send(201, { $id: subscriberId, targetId });
  targets.push({ $id: targetId, userId: 'ada', providerType: 'push', expired: false, ...members });
  return send(201, targets.at(-1));
}

const [key, cert] = process.argv.slice(2).map((file) => fs.readFileSync(file));
const server = https.createServer({ key, cert }, serveHttp);
new WebSocketServer({ server }).on('connection', serve);
server.listen(0, '127.0.0.1', () => console.log(server.address().port));

readline
  .createInterface({ input: process.stdin })
  .on('line', async (line) => {
    const [command, ...args] = JSON.parse(line);
    console.log(JSON.stringify(await commands[command](...args)));
  })
  .on('close', () => process.exit());
