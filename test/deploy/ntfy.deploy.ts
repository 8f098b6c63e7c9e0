import { expect, test } from 'vitest';
import { subscribeToNtfy } from '../support/ntfy.js';
import { scratch } from '../support/scratch.js';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { connectInstalled } from './support/connect-installed.js';
import { install, pack } from './support/install.js';

test('ntfy shows a notice with its title, tag and text', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  // The checkout's SQLite may have been built for another Node than this one.
  const serverfs = await install((await pack()).tarball, 'serverfs');
  const { topic, next } = await subscribeToNtfy();

  const args = [`app=${scratch()}`, '--write', '--command', 'test=false'];
  const { call } = await connectInstalled(serverfs, args, { SERVERFS_NOTIFY_URL: topic });
  // A command that the chat waits for sends no notice.
  const { task_id } = await call('run_command', { workdir: 'app', name: 'test', wait_seconds: 0 });
  expect(await next()).toMatchObject({
    title: 'A task in app failed',
    tags: ['x'],
    message: `Task ${task_id} in app: failed`,
  });
});
