import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readAttributes, setAttribute } from '../../linux/xattr.js';
import { scratch } from '../support/scratch.js';
import { openCopies } from './fixture.js';

const textsOf = (path: string) =>
  Object.fromEntries([...readAttributes(path)].map(([name, value]) => [name, String(value)]));
const modeOf = (path: string) => statSync(path).mode & 0o777;

test.for(['', 'dir', 'dir/a'])(
  'an attribute that a task sets on "%s" joins those in the workdir, until it is undone',
  async (path) => {
    const { app, begin, apply, undo } = openCopies({ 'dir/a': 'old' });
    setAttribute(join(app, path), 'user.mine', Buffer.from('kept'));
    const { id, cwd, finish } = await begin();
    setAttribute(join(cwd, path), 'user.tag', Buffer.from('new'));
    await finish();
    await apply(id);
    expect(textsOf(join(app, path))).toEqual({ 'user.mine': 'kept', 'user.tag': 'new' });
    await undo(id);
    expect(textsOf(join(app, path))).toEqual({ 'user.mine': 'kept' });
  },
);

test("a copy has the workdir's own permissions, and a change to them is applied after a restore", async () => {
  const { app, work, apply, discard, rested } = openCopies({ a: 'old' });
  chmodSync(app, 0o700);
  const { id } = await work('test "$(stat -c %a .)" = 700; chmod 750 .');
  await discard(id);
  await rested();
  await work('true', { isolated: undefined, in_copy_of: id });
  expect((await apply(id)).files).toEqual([{ path: './', change: 'modified' }]);
  expect(modeOf(app)).toBe(0o750);
});

test('a default ACL above the state folder reaches no file of the workdir', async () => {
  const [root, app] = [scratch(), scratch()];
  const acl =
    '0200000001000700ffffffff02000700feff000004000000ffffffff10000700ffffffff20000000ffffffff';
  setAttribute(root, 'system.posix_acl_default', Buffer.from(acl, 'hex'));
  const { work, apply } = openCopies({ 'dir/a': 'old' }, { app: { root: app } }, root);
  await apply((await work('chmod 600 dir/a; touch dir/b')).id);
  expect(['dir', 'dir/a', 'dir/b'].map((path) => textsOf(join(app, path)))).toEqual([{}, {}, {}]);
});
