// push-relay/preload: takes a page's port to the main process. It exposes nothing to the page.

import { ipcRenderer } from 'electron';

import { CHANNEL } from './port.js';

async function passOn(port: MessagePort): Promise<void> {
  // This rejects where the main process has not called servePush for the window.
  const served: unknown = await ipcRenderer.invoke(CHANNEL).catch(() => false);

  if (served) ipcRenderer.postMessage(CHANNEL, null, [port]);
  else port.postMessage(false);
}

// Events reach an isolated world at once, so the page learns without waiting that this script is here.
window.addEventListener(CHANNEL, (event) => {
  event.preventDefault();
});
window.addEventListener('message', ({ source, data, ports: [port] }) => {
  if (source === window && data === CHANNEL && port) void passOn(port);
});
