import { chmodSync, lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { actAsPlainUser, listed, readTree, setUp } from './fixture.js';

const FILES = { a: 'one\r\ntwo\r\n', b: Buffer.of(0, 255, 10), 'dir/c': 'c', 'dir/sub/d': 'd' };

describe('undo and redo give each tree back to the byte and the mode', () => {
  test.for([
    ['edits', '', 'echo x >>a; printf "\\1" >b; sed -i s/c/C/ dir/c'],
    ['deleted files with unusual modes', 'chmod 4750 a; chmod 400 b', 'rm -f a b'],
    ['changed modes', 'chmod 444 b', 'chmod 755 a; chmod 666 b; chmod 1700 dir'],
    ['removed folders', 'mkdir -m 2750 empty; chmod 711 dir/sub', 'rm -r dir empty'],
    ['new folders', '', 'mkdir -p x/y/z dir/new; echo 1 >x/y/file'],
    ['a file replaced by a folder', '', 'rm a; mkdir -p a/b; echo 1 >a/b/c'],
    ['a folder replaced by a file', '', 'rm -r dir; echo 1 >dir'],
    ['renames', '', 'mv dir other; mv a swap; mv b a; mv swap b; echo more >>b'],
    ['a backup copy', '', 'mv a a.bak; cp a.bak a; mv dir dir.bak; cp -r dir.bak dir'],
    ['links', 'ln -s a one; ln -s dir two', 'rm one; ln -sfn b two; ln -s nowhere three'],
    ['a file moved, with a link left behind', '', 'mv a new; ln -s new a'],
    ['a link replaced by a folder', 'ln -s dir link', 'rm link; cp -r dir link'],
    ['hard links', 'ln a twin', 'echo x >>a; ln b dir/b'],
  ])('after %s', async ([, before, work]) => {
    const { sh, task, undo, tree } = setUp(FILES);
    sh(before!);
    const original = tree();
    const id = await task(work!);
    const changed = tree();
    expect(changed).not.toEqual(original);

    const reply = await undo(id);
    expect(reply).toMatchObject({ undone: true, complete: true, dry_run: false });
    expect(tree()).toEqual(original);
    expect(await undo(id)).toMatchObject({
      undone: true,
      files: [],
      note: expect.stringContaining('already undone'),
    });
    expect(tree()).toEqual(original);

    expect(await undo(id, { redo: true })).toMatchObject({
      redone: true,
      files: expect.arrayContaining(reply.files),
    });
    expect(tree()).toEqual(changed);
    await undo(id);
    expect(tree()).toEqual(original);
  });
});

describe('a conflict names the path and changes nothing', () => {
  test.for([
    ['an edited file is edited again', 'echo 1 >a', 'echo 2 >a', 'a'],
    ['an edited file gets another mode', 'echo 1 >a', 'chmod 600 a', 'a'],
    ['an edited file is deleted', 'echo 1 >a', 'rm a', 'a'],
    ['an added file is edited', 'echo 1 >new', 'echo 2 >>new', 'new'],
    ['a deleted name is used again', 'rm a', 'echo mine >a', 'a'],
    ['a deleted name is a FIFO now', 'rm a', 'mkfifo a', 'a'],
    ['the folder of a deleted file is gone', 'rm dir/sub/d', 'rm -r dir', 'dir/sub/d'],
    ['a folder gets yet another mode', 'chmod 750 dir', 'chmod 770 dir', 'dir'],
    ['a folder that replaced a file holds more', 'rm a; mkdir a', 'touch a/mine', 'a'],
    ['a link leads elsewhere', 'ln -s a link', 'ln -sf b link', 'link'],
  ])('when %s', async ([, work, later, path]) => {
    const { sh, task, undo, tree } = setUp(FILES);
    const id = await task(`echo 0 >0; echo z >z; rm b; ${work}`);
    sh(later!);
    const touched = tree();

    for (const dry_run of [true, false]) {
      await expect(undo(id, { dry_run })).rejects.toMatchObject({
        code: 'UNDO_CONFLICT',
        message: expect.stringContaining(`ended: "${path}".`),
      });
    }
    expect(tree()).toEqual(touched);
  });
});

test('later work on other files stays, even in a folder that the task made', async () => {
  const { sh, task, undo, tree } = setUp({ a: 'a', 'dir/b': 'b' });
  const id = await task('echo 1 >dir/b; mkdir new; echo 1 >new/theirs');
  sh('printf mine >a; printf mine >new/mine; chmod 750 dir');

  expect((await undo(id)).not_covered.at(-1)).toContain(
    'Folders kept, as they hold other files: "new".',
  );
  expect(tree()).toEqual({
    a: '100644 mine',
    dir: '40750',
    'dir/b': '100644 b',
    new: '40755',
    'new/mine': '100644 mine',
  });
});

test('a dry run lists the files and changes nothing', async () => {
  const { task, undo, tree } = setUp(FILES);
  const id = await task('rm a; touch new');
  const after = tree();
  const reply = await undo(id, { dry_run: true });
  expect(reply).toMatchObject({ dry_run: true, undone: false });
  expect(listed(reply)).toEqual(['deleted a', 'added new']);
  expect(tree()).toEqual(after);
});

test('tasks on the same file are undone newest first', async () => {
  const { task, undo, tree } = setUp(FILES);
  const original = tree();
  const [first, second] = [await task('echo 1 >a'), await task('echo 2 >a')];
  await expect(undo(first)).rejects.toMatchObject({ code: 'UNDO_CONFLICT' });
  await undo(second);
  await undo(first);
  expect(tree()).toEqual(original);
});

test('an edit that keeps the size and the modification time is seen', async () => {
  const { sh, task, diff } = setUp({ a: 'aaa' });
  sh('touch -d 2020-01-01 a');
  const id = await task('printf bbb >a; touch -d 2020-01-01 a');
  expect(listed(await diff(id))).toEqual(['modified a']);
});

test('same-size edits in quick succession are each seen', async () => {
  const { root, task, diff } = setUp({ a: '0' });
  for (let round = 1; round < 10; round += 1) {
    const id = await task(() => writeFiles(root, { a: String(round) }));
    expect((await diff(id)).diff).toMatch(new RegExp(`^-${round - 1}$.*^\\+${round}$`, 'ms'));
  }
});

test('a dirty repository keeps its .git, and none of its hooks or filters run', async () => {
  const { sh, task, undo, tree, root } = setUp({ 'one/a': 'a\r\n', 'one/b': 'b', 'two/in/c': 'c' });
  const ran = join(scratch(), 'ran');
  sh(`git init -q two/in; git init -q two; cd one; git init -q; git add .; git commit -qm one
    echo stashed >b; git stash -q; echo staged >b; git add b; echo dirty >>b; echo new >untracked
    echo '* text eol=lf filter=spy diff=spy' >.gitattributes
    for key in filter.spy.clean filter.spy.smudge diff.spy.textconv core.fsmonitor; do
      git config $key 'touch ${ran}'
    done
    printf '#!/bin/sh\\ntouch ${ran}' >.git/hooks/post-index-change; chmod +x .git/hooks/post-*`);
  const original = tree();
  const indexChangedAt = lstatSync(join(root, 'one/.git/index')).ctimeMs;

  const reply = await undo(await task('echo x >one/a; rm one/b one/untracked; echo x >two/in/c'));
  expect(listed(reply)).toEqual([
    'modified one/a',
    'deleted one/b',
    'deleted one/untracked',
    'modified two/in/c',
  ]);
  expect(tree()).toEqual(original);
  expect(lstatSync(join(root, 'one/.git/index')).ctimeMs).toBe(indexChangedAt);
  expect(lstatSync(ran, { throwIfNoEntry: false })).toBeUndefined();
});

test('a folder swapped for a link leads neither the diff nor undo outside', async () => {
  const outside = scratch({ c: 'outside bytes', added: 'new\n' });
  const untouched = readTree(outside);
  const { sh, task, diff, undo, tree, holds } = setUp({ 'dir/c': 'c' });
  const original = tree();

  const swapped = await task(`rm -r dir; ln -s ${outside} dir; ln -s ${outside}/c file`);
  expect(JSON.stringify(await diff(swapped))).not.toContain('outside bytes');
  expect(holds('outside bytes')).toBe(false);
  await undo(swapped);
  expect(tree()).toEqual(original);

  const id = await task('echo new >dir/added; rm dir/c');
  sh(`rm -r dir; ln -s ${outside} dir`);
  await expect(undo(id)).rejects.toMatchObject({ code: 'UNDO_CONFLICT' });
  expect(readTree(outside)).toEqual(untouched);
});

test('a user other than root can undo inside read-only folders', async () => {
  actAsPlainUser();
  const { root, task, undo, tree } = setUp({ 'fixed/a': 'a', 'gone/b': 'b' });
  const chmod = (mode: number, ...paths: string[]) => {
    for (const path of paths) chmodSync(join(root, path), mode);
  };
  chmod(0o555, 'fixed', 'gone');
  const original = tree();
  const id = await task(() => {
    chmod(0o755, 'gone');
    rmSync(join(root, 'gone'), { recursive: true });
    writeFiles(root, { 'fixed/a': 'edited', 'cache/module/c': 'c' });
    chmod(0o555, 'cache/module', 'cache');
  });

  await undo(id);
  expect(tree()).toEqual(original);
  chmod(0o755, 'fixed', 'gone');
});

// Root can give files away; anyone else can still change the group to their last one.
const OWNER = process.geteuid!() === 0 ? '1234:5678' : `$(id -u):${process.getgroups!().at(-1)}`;

test.for(['rm -r dir', 'chown -hR $(id -u):$(id -g) dir; chmod 6755 dir/a'])(
  'files, links and folders get their owners back after `%s`',
  async (work) => {
    const { sh, task, undo } = setUp({ 'dir/a': 'a' });
    const owners = () => sh('find . -printf "%p %U:%G %m\\n" | sort');
    sh(`ln -s a dir/link; chown -hR ${OWNER} dir; chmod 6755 dir/a`);
    const original = owners();
    const id = await task(work);
    const changed = owners();
    await undo(id);
    expect([owners(), sh('cat dir/a')]).toEqual([original, 'a']);
    if (changed !== original) await undo(id, { redo: true });
    expect(owners()).toBe(changed);
  },
);

test('undo lists no folder that it only writes in, so its cost follows the files changed', async () => {
  const { task, undo } = setUp({ 'dir/a': 'a', 'dir/b': 'b', 'dir/other': '' });
  const id = await task('echo 1 >dir/a; rm dir/b; touch dir/c');
  const listings = (['names', 'nextEntries'] as const).map((method) =>
    vi.spyOn(DirectoryHandle.prototype, method),
  );
  onTestFinished(() => void vi.restoreAllMocks());
  expect((await undo(id)).files).toHaveLength(3);
  for (const listing of listings) expect(listing).not.toHaveBeenCalled();
});

test('more files than are synced one by one come back, and go again', async () => {
  const { task, undo, tree, sh } = setUp();
  sh('mkdir dir; for n in $(seq 150); do echo $n >dir/$n; done');
  const original = tree();
  const id = await task('rm -r dir');
  await undo(id);
  expect(tree()).toEqual(original);
  await undo(id, { redo: true });
  expect(tree()).toEqual({});
});

test("`paths` cannot ask about a file that only the caller's filters hide", async () => {
  const { task, undo, workdir } = setUp({ 'private/a': 'a' });
  const id = await task('rm private/a');
  const filters = { ...workdir.filters, extra_deny_globs: ['private'] };
  for (const path of ['private/a', 'private/absent']) {
    await expect(undo(id, { paths: [path], filters })).rejects.toMatchObject({
      code: 'DENIED_PATH',
    });
  }
});
