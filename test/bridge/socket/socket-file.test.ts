import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { CANCELLED, listening } from './support.js';

const modeOf = (path: string) => statSync(path).mode & 0o7777;

async function expectServing(socketPath: string) {
  const served = await listening(() => CANCELLED, { socketPath });
  expect(await served.client.call('task.cancel', { task_id: 'agt_1' })).toEqual(CANCELLED);
  return served;
}

async function leaveStaleSocket(path: string) {
  const script = `net.createServer().listen(process.argv[1], () => process.kill(process.pid, 9))`;
  await execa(process.execPath, ['-e', script, path], { reject: false });
  expect(statSync(path).isSocket()).toBe(true);
}

test.each([
  [undefined, 0o700, 0o600],
  [process.getegid!(), 0o750, 0o660],
])('the modes follow the allowed group (%s)', async (allowedPeerGid, folderMode, socketMode) => {
  const { socketPath } = await listening(undefined, { allowedPeerGid });
  expect([modeOf(dirname(socketPath)), modeOf(socketPath)]).toEqual([folderMode, socketMode]);
  expect(readdirSync(dirname(socketPath))).toEqual(['bridge.sock']);
});

test('a socket left by a killed process is replaced', async () => {
  const socketPath = join(scratch(), 'bridge.sock');
  await leaveStaleSocket(socketPath);
  await expectServing(socketPath);
});

test('a live socket is left alone', async () => {
  const { socketPath, client } = await listening(() => CANCELLED);
  await expect(listening(undefined, { socketPath })).rejects.toMatchObject({
    code: 'SOCKET_PATH_IN_USE',
    message: expect.stringContaining('a process is listening'),
  });
  expect(await client.call('task.cancel', { task_id: 'agt_1' })).toEqual(CANCELLED);
});

test('a file at the path is left alone', async () => {
  const socketPath = join(scratch({ 'bridge.sock': 'mine' }), 'bridge.sock');
  await expect(listening(undefined, { socketPath })).rejects.toMatchObject({
    code: 'SOCKET_PATH_IN_USE',
  });
  expect(readFileSync(socketPath, 'utf8')).toBe('mine');
});

test('a folder that is shared, a link or below a file is refused and keeps its mode', async () => {
  const root = scratch({ 'shared/a': '', 'real/a': '' });
  chmodSync(join(root, 'shared'), 0o1777);
  symlinkSync('real', join(root, 'link'));
  for (const folder of ['shared', 'link', 'real/a/below']) {
    const socketPath = join(root, folder, 'bridge.sock');
    await expect(listening(undefined, { socketPath })).rejects.toMatchObject({
      code: 'SOCKET_DIRECTORY_UNSAFE',
    });
  }
  expect(modeOf(join(root, 'shared'))).toBe(0o1777);
});

test("closing removes the server's own socket and never a successor's", async () => {
  const first = await listening();
  rmSync(first.socketPath);
  const second = await expectServing(first.socketPath);
  await first.server.close();
  expect(existsSync(first.socketPath)).toBe(true);
  await second.server.close();
  expect(existsSync(first.socketPath)).toBe(false);
});

test("a path far past the kernel's 107 bytes works", async () => {
  const socketPath = join(scratch(), 'é'.repeat(100), 'deep'.repeat(40), 'bridge.sock');
  const { server } = await expectServing(socketPath);
  await server.close();
  expect(readdirSync(dirname(socketPath))).toEqual([]);
});

test('a file name that no address can hold is named as the cause', async () => {
  const socketPath = join(scratch(), 's'.repeat(120));
  await expect(listening(undefined, { socketPath })).rejects.toThrow('file name is too long');
  expect(readdirSync(dirname(socketPath))).toEqual([]);
});
