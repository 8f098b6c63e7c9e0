import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hashOf } from '../../history/store/objects.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { listed, readTree, setUp, shell } from './fixture.js';

type Fixture = ReturnType<typeof setUp>;

async function allPages({ diff }: Fixture, id: string) {
  const pages = [await diff(id)];
  for (let next = pages[0]!.next_offset; next !== null; next = pages.at(-1)!.next_offset) {
    pages.push(await diff(id, { offset: next }));
  }
  return pages;
}

test('the diff shows what was edited, added and deleted, and nothing else', async () => {
  const { task, diff } = setUp({ 'a.txt': '1\n2\n', 'gone.txt': 'bye\n', 'same.txt': 'same\n' });
  const id = await task(
    'printf "1\\n3\\n" >a.txt; rm gone.txt; printf new >new.txt; touch same.txt',
  );

  const reply = await diff(id);
  expect(listed(reply)).toEqual(['modified a.txt', 'deleted gone.txt', 'added new.txt']);
  expect(reply).toMatchObject({ files_truncated: false, next_offset: null });
  expect(reply.diff).toBe(`diff --git a/a.txt b/a.txt
--- a/a.txt
+++ b/a.txt
@@ -1,2 +1,2 @@
 1
-2
+3
diff --git a/gone.txt b/gone.txt
deleted file mode 100644
--- a/gone.txt
+++ /dev/null
@@ -1,1 +0,0 @@
-bye
diff --git a/new.txt b/new.txt
new file mode 100644
--- /dev/null
+++ b/new.txt
@@ -0,0 +1,1 @@
+new
\\ No newline at end of file
`);
});

test('the diff is that of the task, whatever happened later', async () => {
  const { task, diff, sh, reopen } = setUp({ a: 'old\n' });
  const id = await task('echo new >a');
  const first = await diff(id);
  await task('echo newer >a; echo b >b');
  sh('rm a');
  reopen();
  expect(await diff(id)).toEqual(first);
});

test('git can apply the diff: CRLF, a BOM, odd names, empty files and a rewrite', async () => {
  const numbered = (word: string) =>
    Array.from({ length: 900 }, (_, n) => `${word} ${n}\n`).join('');
  const names = ['line\nbreak', '-rf', 'naïve 文件', ':(glob)*', 'a"b\\c', ' padded '];
  const fixture = setUp({
    ...Object.fromEntries(names.map((name) => [name, 'old\n'])),
    crlf: 'a\r\nb\r\nc\r\n',
    bom: '\uFEFFa\n',
    emptied: 'x',
    rewritten: numbered('old'),
  });
  const copy = scratch();
  cpSync(fixture.root, copy, { recursive: true });
  const id = await fixture.task(() =>
    writeFiles(fixture.root, {
      ...Object.fromEntries(names.map((name) => [name, 'new\n'])),
      crlf: 'a\r\nb\nc\r\n',
      bom: '\uFEFFb\n',
      emptied: '',
      empty: '',
      rewritten: `${numbered('new')}no newline`,
    }),
  );

  shell(copy, 'git apply', (await fixture.diff(id)).diff);
  expect(readTree(copy)).toEqual(fixture.tree());
});

test('modes, binary files, huge files and links get a line, not their content', async () => {
  const { task, diff } = setUp({
    huge: 'x'.repeat(2 ** 21),
    image: Buffer.of(0, 1),
    latin: Buffer.from('caf\xe9', 'latin1'),
    private: 'text',
  });
  const id = await task(
    'for f in huge image latin; do echo >>$f; done; chmod 600 private; ln -s /secret/place link',
  );
  expect((await diff(id)).diff).toBe(`diff --git a/huge b/huge
File over 2 MiB: content not shown
diff --git a/image b/image
Binary files a/image and b/image differ
diff --git a/latin b/latin
Binary files a/latin and b/latin differ
diff --git a/link b/link
new file mode 120000
Symbolic link: target not shown
diff --git a/private b/private
old mode 100644
new mode 100600
`);
});

test('a folder is listed only when no file implies it', async () => {
  const { task, diff, sh } = setUp({ 'full/a': '', 'closed/a': '', swapped: '' });
  sh('mkdir hollow');
  const id = await task(
    'rm -r full hollow swapped; mkdir -p new/empty swapped; touch swapped/a; chmod 700 closed',
  );
  expect(listed(await diff(id))).toEqual([
    'modified closed/',
    'deleted full/a',
    'deleted hollow/',
    'added new/empty/',
    'deleted swapped',
    'added swapped/a',
  ]);
});

test('`path` narrows the diff to one file or folder, and is no pattern', async () => {
  const { task, diff } = setUp();
  const id = await task('mkdir src; echo 1 >src/a; echo 2 >src/b; echo 3 >src2');
  expect(listed(await diff(id, { path: './src/' }))).toEqual(['added src/a', 'added src/b']);
  expect((await diff(id, { path: 'src/b' })).diff).toMatch(
    /^diff --git a\/src\/b (?!.*diff --git)/s,
  );
  expect(await diff(id, { path: 'src*' })).toMatchObject({ files: [], diff: '' });
  await expect(diff(id, { path: '../x' })).rejects.toMatchObject({ code: 'PATH_OUTSIDE_WORKDIR' });
});

test('pages end on whole characters and join up to the whole diff', async () => {
  const fixture = setUp();
  const line = '😀é'.repeat(12_000);
  const id = await fixture.task(() =>
    writeFiles(fixture.root, { a: `${line}\n`, b: `x${line}\n` }),
  );

  const pages = await allPages(fixture, id);
  const whole = pages.map((page) => page.diff).join('');
  expect(pages).toHaveLength(3);
  expect(whole.match(/^\+x?😀.*/gmu)).toEqual([`+${line}`, `+x${line}`]);

  const inside = Buffer.from(whole).indexOf('😀') + 1;
  for (const offset of [inside, Buffer.byteLength(whole) + 1]) {
    await expect(fixture.diff(id, { offset })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
  }
});

test('a reply stays well under 1 MiB when every byte needs escaping', async () => {
  const { root, task, diff, undo } = setUp({ '.gitignore': '*.log' });
  const names = Array.from({ length: 120 }, (_, n) => `${'\u0001'.repeat(240)}${n}`);
  const files = names.flatMap((name) => [name, `${name}.log`]).map((name) => [name, '']);
  const id = await task(() =>
    writeFiles(root, { '\u0001': '\u0001'.repeat(300_000), ...Object.fromEntries(files) }),
  );
  for (const reply of [await diff(id), await undo(id, { dry_run: true })]) {
    expect(reply.files_truncated).toBe(true);
    expect(reply.not_covered.join()).toContain('and 110 more');
    expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThan(2 ** 19);
  }
});

test('a later page makes no earlier patch again', async () => {
  const { task, diff, sql } = setUp();
  const id = await task('echo first >a; seq 12000 >b');
  const { next_offset } = await diff(id);
  sql('DELETE FROM objects WHERE hash = ?', hashOf('first\n'));
  expect((await diff(id, { offset: next_offset! })).diff).toMatch(/\+12000\n$/);
});

test('thousands of scattered edits give the hunks that git gives', async () => {
  const fixture = setUp();
  fixture.sh("seq -f 'grüße %g' 20000 >a; git init -q; git add a");
  const id = await fixture.task("sed -i '0~10s/$/ changed/' a");
  const whole = (await allPages(fixture, id)).map((page) => page.diff).join('');
  const changedLines = (diff: string) => diff.match(/^[-+]g.*/gm);
  expect(changedLines(whole)).toHaveLength(4000);
  expect(changedLines(whole)).toEqual(changedLines(fixture.sh('git diff')));
});

test('an ignored file is shown only where it is asked for', async () => {
  const { task, diff } = setUp({ '.gitignore': '*.log', 'a.log': 'old\n' });
  const id = await task('echo new >a.log');
  expect(await diff(id)).toMatchObject({ files: [], diff: '', complete: false });
  expect((await diff(id, { path: 'a.log' })).diff).toContain('-old\n+new');
});
