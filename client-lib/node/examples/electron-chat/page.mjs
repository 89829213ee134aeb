import { Account, Client, Functions } from 'appwrite';
import { Push } from 'push-relay/renderer';

import settings from './settings.mjs';

const client = new Client().setEndpoint(settings.endpoint).setProject(settings.project);
if (settings.pushEndpoint) client.setPushEndpoint(settings.pushEndpoint);
const account = new Account(client);
const { login, compose } = document.forms;
const element = (id) => document.getElementById(id);
const readHistory = () => JSON.parse(localStorage.getItem('history') ?? '[]');

function complain(error) {
  element('problem').textContent = error.message;
}

function draw() {
  const loggedIn = localStorage.getItem('loggedIn') !== null;
  const toItem = (textContent) => Object.assign(document.createElement('li'), { textContent });

  login.hidden = loggedIn;
  element('chat').hidden = !loggedIn;
  element('lines').replaceChildren(...readHistory().map(toItem));
}

function addLine(from, text) {
  localStorage.setItem('history', JSON.stringify([...readHistory(), `${from}: ${text}`]));
  draw();
}

function receive(message) {
  const { notification } = JSON.parse(message.data);
  if (notification) addLine(notification.title, notification.body);
}

// Only a server may send a message on, so this calls the project's function "send".
async function send(to, text) {
  const body = JSON.stringify({ to, text });
  const run = await new Functions(client).createExecution({ functionId: 'send', body });
  if (run.responseStatusCode >= 400) throw new Error('The message was not sent.');
  addLine('You', text);
}

const push = new Push(client).onError(complain);
push.onNotificationOpened(({ data }) => (compose.to.value = data.from ?? ''));
push.onAction(({ reply, data }) => reply && send(data.from, reply));
window.onfocus = window.onblur = () => push.setFocused(document.hasFocus());

async function listen() {
  await push.subscribe(receive, { wait: false });
  await push.setActions('', [{ id: 'reply', label: 'Reply', reply: true }]);
  await push.setFocused(document.hasFocus());
}

function onSubmit(form, action) {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    element('problem').textContent = '';
    action(Object.fromEntries(new FormData(form))).catch(complain);
  });
}

onSubmit(login, async ({ email, password }) => {
  await account.createEmailPasswordSession({ email, password });
  localStorage.setItem('loggedIn', '');
  login.reset();
  draw();
  await listen();
});

onSubmit(compose, async ({ to, text }) => {
  await send(to, text);
  compose.text.value = '';
});

onSubmit(document.forms.logout, async () => {
  await push.signOut();
  try {
    await account.deleteSession({ sessionId: 'current' });
  } finally {
    localStorage.clear();
    draw();
  }
});

draw();
if (login.hidden) listen().catch(complain);
