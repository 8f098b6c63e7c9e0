import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readAttributes, setAttribute } from '../../linux/xattr.js';
import { serveWorkdir } from '../support/served-workdir.js';
import { setUp } from './fixture.js';

/** The owner and one more user may do all, and the group nothing, though the mode says 770. */
const aclFor = (user: string) =>
  Buffer.from(
    `0200000001000700ffffffff02000700${user}04000000ffffffff10000700ffffffff20000000ffffffff`,
    'hex',
  );
const ACL = 'system.posix_acl_access';
const PATHS = ['dir', 'dir/a'];

function mark(root: string) {
  setAttribute(join(root, 'dir'), 'system.posix_acl_default', aclFor('fdff0000'));
  for (const path of PATHS) {
    setAttribute(join(root, path), 'user.tag', Buffer.of(0, 255));
    setAttribute(join(root, path), ACL, aclFor('feff0000'));
  }
  return () => PATHS.map((path) => readAttributes(join(root, path)));
}

test.for(['rm -r dir', 'rm dir/a; echo new > dir/a', 'rm -r dir; touch dir'])(
  'undo of `%s` brings back ACLs and user attributes, and again after a redo',
  async (script) => {
    const { root, task, undo, reopen } = setUp({ 'dir/a': 'old' });
    await task('');
    const read = mark(root);
    const original = read();
    await task('touch dir/b');
    const id = await task(script);
    reopen();
    await undo(id);
    expect(read()).toEqual(original);
    await undo(id, { redo: true });
    await undo(id);
    expect(read()).toEqual(original);
  },
);

test('undo of an edit keeps an ACL that the owner has changed since', async () => {
  const { root, task, undo } = setUp({ 'dir/a': 'old' });
  const read = mark(root);
  const id = await task('echo new > dir/a');
  setAttribute(join(root, 'dir/a'), ACL, aclFor('fcff0000'));
  const changed = read();
  expect((await undo(id)).complete).toBe(true);
  expect(read()).toEqual(changed);
});

test('a folder that the chat deleted comes back with its attributes', async () => {
  const w = await serveWorkdir({ 'dir/a': 'old' });
  const read = mark(w.root);
  const original = read();
  const changes = [{ action: 'delete', path: 'dir' }];
  const { change_id } = await w.call('change_paths', { changes });
  await w.client.callTool({ name: 'undo_change', arguments: { change_id } });
  expect(read()).toEqual(original);
});
