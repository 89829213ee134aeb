// An app that brings its daemon. It notes what waits for it in ~/heard, and quits.
// With a file of account options as its argument, it signs in first.
import { appendFileSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';

import { Push, installDaemon } from 'push-relay';

const note = (line) => appendFileSync(`${homedir()}/heard`, `${line}\n`);

if (!(await installDaemon())) process.exit(1);

const push = new Push(undefined, { app: 'team-chat' });
if (process.argv[2]) await push.signIn(JSON.parse(readFileSync(process.argv[2], 'utf8')));

const click = await push.getInitialNotification();
if (click) note(`click ${click.data.room}`);
await push.subscribe(({ data }) => note(JSON.parse(data).notification.title));
push.onDrained(() => push.close());
