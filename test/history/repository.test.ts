import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { listed, setUp } from './fixture.js';

/** A repository with a pack, two branches, a stash, a staged version and an ignored database. */
function setUpRepository(bytes = 100_000, limits = {}) {
  const files = { a: 'one', big: randomBytes(bytes), '.gitignore': '*.db', 'app.db': 'rows' };
  const fixture = setUp(files, { filters: { allow_hidden: false }, limits });
  fixture.sh(`git init -qb main; git add .; git commit -qm one; git gc -q
    git switch -qc fix.env; echo two >a; git commit -qam two; git switch -q main
    echo stashed >a; git stash -q; echo staged >a; git add a; echo dirty >a`);
  const state = () =>
    fixture.sh(`git fsck --no-dangling 2>&1; git for-each-ref; git stash list; git status -sb
      git show :a fix.env:a; cat a app.db`);
  return { ...fixture, state };
}

/** Keeps the pack's inode, size and modification time. */
const OVERWRITE =
  'p=$(ls *.pack); t=$(stat -c %y $p); printf xxxx | dd of=$p seek=9 conv=notrunc; touch -d "$t" $p';

test.for([
  'git clean -xfdq',
  'rm -rf .git',
  'rm -rf .git; git init -q; git add .',
  'git reset -q --hard',
  'find .git/objects -type f | xargs sed -i s/PACK/PICK/\\;s/^x/y/',
  `cd .git/objects/pack; chmod u+w *.pack; ${OVERWRITE}`,
  'git commit -qam mine',
  'git branch -qD fix.env; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now',
])('undo brings the repository back after `%s`', async (work) => {
  const { task, diff, undo, state } = setUpRepository();
  const original = state();
  const id = await task(work);
  const replies = [await diff(id), await undo(id)];
  expect(replies).toMatchObject([{ complete: true }, { complete: true }]);
  expect(JSON.stringify(replies)).not.toMatch(/\.git\/|hidden/);
  expect(state()).toBe(original);
});

describe('a large pack', () => {
  const LARGE = 2 ** 21 + 1;
  const NO_ROOM = { maxPackBytes: LARGE };
  const DAMAGES = ['truncate -s 70000 *.pack', OVERWRITE, `${OVERWRITE}; rm *.pack`];

  test.for(DAMAGES)('comes back after `%s`', async (damage) => {
    const { task, undo, state } = setUpRepository(LARGE);
    const original = state();
    await task('');
    const id = await task(`cd .git/objects/pack; chmod u+w *.pack; ${damage}`);
    expect((await undo(id)).complete).toBe(true);
    expect(state()).toBe(original);
  });

  test('takes no room from other files, in this snapshot or a later one', async () => {
    const { task, undo, sh } = setUpRepository(LARGE, { maxBytes: 2.5 * LARGE });
    await task('');
    sh(`head -c ${LARGE} /dev/zero >second`);
    expect((await undo(await task('rm big second'))).complete).toBe(true);
    expect(sh('stat -c %s big second')).toBe(`${LARGE}\n${LARGE}`);
  });

  test('past the limit is kept by a hard link, which outlives the repository', async () => {
    const { task, undo, sh, state } = setUpRepository(LARGE, NO_ROOM);
    const original = state();
    await task('');
    expect(sh('stat -c %h .git/objects/pack/*.pack')).toBe('2');
    expect((await undo(await task('rm -rf .git'))).complete).toBe(true);
    expect(state()).toBe(original);
  });

  test.for([{}, NO_ROOM])('is the same when git has only renewed its time: %j', async (limits) => {
    const { task, diff } = setUpRepository(LARGE, limits);
    const reply = await diff(await task('git hash-object -w big'));
    expect([reply.complete, reply.note]).toEqual([true, undefined]);
  });

  test('whose link was damaged outside any task stops an undo before it writes', async () => {
    const { task, undo, sh } = setUpRepository(LARGE, NO_ROOM);
    const outside = scratch();
    const id = await task(`rm a; mv .git/objects/pack/*.pack ${outside}`);
    sh(`cd ${outside}; chmod u+w *.pack; truncate -s 70000 *.pack`);
    await expect(undo(id)).rejects.toThrow('damaged');
    expect(sh('ls')).not.toMatch(/^a$/m);
    await undo(id, { paths: ['a'] });
    expect(sh('cat a')).toBe('dirty');
  });
});

test('a refreshed index is no change, during the task or after it', async () => {
  const { task, diff, undo, sh, state } = setUpRepository();
  const refresh = 'touch -d @$$ big; git status -s';
  const original = state();
  expect(await diff(await task(refresh))).not.toHaveProperty('note');
  const id = await task('git add a');
  sh(refresh);
  expect((await undo(id)).complete).toBe(true);
  expect(state()).toBe(original);
});

test('redo puts back a commit that undo took away', async () => {
  const { task, undo, state } = setUpRepository();
  const id = await task('git commit -qam mine');
  const committed = state();
  expect((await undo(id)).note).toContain("The repository's own data");
  await undo(id, { redo: true });
  expect(state()).toBe(committed);
});

describe("another's commit stays, unless undo is forced", () => {
  test('if it was made after the task', async () => {
    const { task, undo, sh } = setUpRepository();
    const id = await task('echo new >b; git add b; git commit -qm task');
    sh('git commit -qam later');
    const reply = await undo(id);
    expect([listed(reply), reply.complete]).toEqual([['added b'], false]);
    expect(sh('git log --format=%s')).toBe('later\ntask\none');
    await undo(id, { force: true });
    expect(sh('git log --format=%s')).toBe('one');
  });

  test('if it was made meanwhile in another work tree', async () => {
    const { task, undo, sh } = setUpRepository();
    const other = `${scratch()}/other`;
    sh(`git worktree add -q ${other} fix.env`);
    await undo(await task(`touch b; git -C ${other} commit -q --allow-empty -m theirs`));
    expect(sh('git log -1 --format=%s fix.env')).toBe('theirs');
  });
});

test('undo of a clone leaves nothing, unless the user has committed in it', async () => {
  const source = setUpRepository().root;
  const { task, undo, tree, sh } = setUp();
  const id = await task(`git clone -q ${source} dep`);
  expect((await undo(id)).complete).toBe(true);
  expect(tree()).toEqual({});

  await undo(id, { redo: true });
  sh('git -C dep commit -q --allow-empty -m mine');
  expect((await undo(id)).complete).toBe(false);
  expect(sh('git -C dep fsck --no-dangling; git -C dep log --format=%s')).toBe('mine\none');
});
