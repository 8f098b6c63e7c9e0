import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { planWrite } from '../../history/write/plan.js';
import { writeChange } from '../../history/write/write.js';
import { NO_STATUS } from '../../linux/status.js';
import { readAttributes, setAttribute } from '../../linux/xattr.js';
import { serveWorkdir } from '../support/served-workdir.js';
import { actAsPlainUser, listed, setUp } from './fixture.js';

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

test("what comes back gets no ACL from its folder's default", async () => {
  const { root, task, undo } = setUp({ 'dir/a': 'old', 'dir/sub/b': 'old' });
  setAttribute(join(root, 'dir'), 'system.posix_acl_default', aclFor('feff0000'));
  await undo(await task('rm -r dir/a dir/sub'));
  const paths = ['dir/a', 'dir/sub', 'dir/sub/b'];
  expect(paths.filter((path) => readAttributes(join(root, path)).has(ACL))).toEqual([]);
});

test('undo takes away the ACLs and attributes that a task gave, and redo puts them back', async () => {
  const { root, task, undo } = setUp({ 'dir/a': 'old' });
  const read = () => PATHS.map((path) => readAttributes(join(root, path)));
  const original = read();
  const id = await task(() => mark(root));
  const marked = read();
  await undo(id);
  expect(read()).toEqual(original);
  await undo(id, { redo: true });
  expect(read()).toEqual(marked);
});

test('what an apply adds inherits an ACL, and has it again after a redo', async () => {
  const { root, workdir, history, undo } = setUp();
  setAttribute(root, 'system.posix_acl_default', aclFor('feff0000'));
  const site = { history: history(), folder: workdir, isShown: () => true };
  const after = { ...NO_STATUS, mode: 0o40750, kind: 'directory' } as const;
  const plan = await planWrite(site, [{ path: 'dir', after }]);
  await writeChange(site, plan, { kind: 'apply', id: 'apply' });
  const inherited = readAttributes(join(root, 'dir'));
  expect(inherited.has(ACL)).toBe(true);
  await undo('apply');
  await undo('apply', { redo: true });
  expect(readAttributes(join(root, 'dir'))).toEqual(inherited);
});

test.for(['', 'dir', 'dir/a'])(
  'a task that only changes an attribute or an ACL of "%s" is undone and redone',
  async (path) => {
    const { root, task, diff, undo } = setUp({ 'dir/a': 'old' });
    const at = join(root, path);
    setAttribute(at, ACL, aclFor('feff0000'));
    await task('');
    for (const [name, value] of [
      ['user.tag', Buffer.from('new')],
      [ACL, aclFor('fcff0000')],
    ] as const) {
      const original = readAttributes(at);
      const id = await task(() => setAttribute(at, name, value));
      const changed = readAttributes(at);
      expect((await diff(id)).files).toHaveLength(1);
      expect(await undo(id)).toMatchObject({ complete: true, undone: true });
      expect(readAttributes(at)).toEqual(original);
      await undo(id, { redo: true });
      expect(readAttributes(at)).toEqual(changed);
    }
  },
);

test.for(['chmod -R 777 .', 'rm a; touch b; chmod 500 .'])(
  'the permissions of the workdir itself come back after `%s`',
  async (script) => {
    actAsPlainUser();
    const { root, task, undo, tree, sh } = setUp({ a: 'a' }, { filters: { allow_hidden: false } });
    const state = () => [statSync(root).mode, tree()];
    const original = state();
    const id = await task(script);
    const changed = state();
    const reply = await undo(id);
    expect([reply.complete, listed(reply)[0], state()]).toEqual([true, 'modified ./', original]);
    await undo(reply.change_id!);
    expect(state()).toEqual(changed);
    sh('chmod 700 .');
  },
);

test("an undo of some paths leaves the workdir's own permissions", async () => {
  const { root, task, undo } = setUp({ a: 'a' });
  await undo(await task('rm a; chmod 711 .'), { paths: ['a'] });
  expect(statSync(root).mode & 0o777).toBe(0o711);
});
