// Runs a test's JavaScript. Each line of input is {id, code, values}: the body of an async function
// and its variables. The answer is {id, result} or {id, error}; `record(name)` makes a callback
// that prints {event: name, value}. Assigning to a new name keeps a value for later lines.
// Usage: node-driver.js push-relay|appwrite, for where `Push` comes from
const readline = require('node:readline');

const AsyncFunction = (async () => {}).constructor;

function plain(key, value) {
  const original = this[key];
  if (original instanceof Error) return { code: original.code, message: original.message };
  if (original instanceof Uint8Array) return Buffer.from(original).toString('hex');
  return value ?? null;
}

const print = (value) => console.log(JSON.stringify(value, plain));

Object.assign(globalThis, {
  require,
  Push: require(process.argv[2]).Push,
  Client: require('appwrite').Client,
  Topic: require('appwrite').Topic,
  record: (event) => (value) => print({ event, value }),
});

// Nothing calls process.exit(), so a test sees whether Push lets the process end.
readline.createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, code, values } = JSON.parse(line);
  try {
    const run = new AsyncFunction(...Object.keys(values), code);
    print({ id, result: await run(...Object.values(values)) });
  } catch (error) {
    print({ id, error });
  }
});
