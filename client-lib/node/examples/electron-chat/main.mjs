import { fileURLToPath } from 'node:url';

import { BrowserWindow, app } from 'electron';
import { servePush } from 'push-relay/electron';

const path = (name) => fileURLToPath(new URL(name, import.meta.url));

function openWindow() {
  const window = new BrowserWindow({ webPreferences: { preload: path('dist/preload.js') } });

  servePush(window, { app: 'team-chat', origin: 'file://' });
  // A click on a notification starts a second copy, which hands over to this one.
  app.on('second-instance', () => window.show());
  window.loadFile(path('index.html'));
}

if (app.requestSingleInstanceLock()) app.whenReady().then(openWindow);
else app.quit();
