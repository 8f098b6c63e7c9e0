import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/scratch.js';
import { actAsPlainUser, FILTERS, listed, setUp } from './fixture.js';

test('undoing a change to .gitignore leaves the files that it had hidden', async () => {
  const { task, undo, tree } = setUp({ '.gitignore': '*.log\n', 'a.log': 'log' });
  const original = tree();
  expect(listed(await undo(await task('rm .gitignore')))).toEqual(['deleted .gitignore']);
  expect(tree()).toEqual(original);
});

test('files that become readable or unreadable are neither added nor deleted', async () => {
  actAsPlainUser();
  const { root, task, undo, tree } = setUp({ was: 'a', will: 'b', 'dir/c': 'c' });
  const chmod = (path: string, mode: number) => chmodSync(join(root, path), mode);
  const original = tree();
  chmod('was', 0);
  chmod('dir', 0);
  const id = await task(() => {
    chmod('was', 0o644);
    chmod('dir', 0o755);
    chmod('will', 0);
  });

  const reply = await undo(id);
  expect(reply.files).toEqual([]);
  expect(reply.not_covered).toContain('Changed but not kept, as unreadable: "dir", "was", "will".');
  chmod('will', 0o644);
  expect(tree()).toEqual(original);
});

test('denied files are not copied, named or undone', async () => {
  const secrets = {
    '.env': 'S3CRET',
    '.ssh/a': 'S3CRET',
    'vault/a': 'S3CRET',
    'own/a': 'S3CRET',
  };
  const filters = { allow_hidden: false, extra_deny_globs: ['vault'] };
  const { task, diff, undo, tree, workdir, holds } = setUp(secrets, { filters });
  Object.assign(workdir, { reservedPaths: ['own'] });
  const id = await task('echo S3CRET2 >.env; rm -r vault; echo S3CRET >new.pem; touch own/b');
  const after = tree();

  const replies = [await diff(id), await undo(id)];
  expect(replies[0]!.not_covered.at(-1)).toMatch(/hidden by the filters: 3 paths\.$/);
  expect(JSON.stringify(replies)).not.toMatch(/S3CRET|\.env|vault|\.pem|"own/);
  expect(['S3CRET', 'S3CRET\n', 'S3CRET2\n'].filter(holds)).toEqual([]);
  expect(tree()).toEqual(after);
});

test('a change of the filters shows nothing that either setting hides', async () => {
  const { capture, diff, sh, workdir } = setUp(
    { old: 'a', next: 'b' },
    { filters: { extra_deny_globs: ['old'] } },
  );
  await capture('task', 'before');
  sh('echo 1 >old; echo 2 >next');
  Object.assign(workdir, { filters: FILTERS });
  await capture('task', 'late');
  Object.assign(workdir, { filters: { ...FILTERS, extra_deny_globs: ['next'] } });

  const reply = await diff('task');
  expect(reply).toMatchObject({ files: [], hidden_files: 1, diff: '' });
  expect(reply.not_covered.at(-1)).toBe('Changed but not kept, as hidden by the filters: 1 path.');
});

test('.gitignore files mean what they mean to git', async () => {
  const { root, sh, task, diff } = setUp({
    '.gitignore': '\uFEFF*.log\r\n\r\n# note\r\n/top\r\nlib/\r\n!keep.log\r\ndocs/**/*.tmp \r\n',
    'pkg/.gitignore': '!lib\n!own.log\nlocal\n',
  });
  sh('git init -q');
  const paths = [
    'a.log',
    'A.LOG',
    'keep.log',
    'top',
    'sub/top',
    'lib/a',
    'sub/lib',
    'local',
    '...',
  ];
  paths.push(
    'docs/x/y.tmp',
    'pkg/lib/a',
    'pkg/lib/a.log',
    'pkg/lib/lib2/a',
    'pkg/own.log',
    'pkg/local',
  );
  const id = await task(() =>
    writeFiles(root, Object.fromEntries(paths.map((path) => [path, '']))),
  );

  const byGit = sh('git ls-files --others --exclude-standard').split('\n');
  const covered = (await diff(id)).files
    .map(({ path }) => path)
    .filter((path) => !path.endsWith('/'));
  expect(covered.sort()).toEqual(byGit.filter((path) => paths.includes(path)).sort());
  expect(covered).toHaveLength(9);
});

test('the ignore rules of an outer repository stop at an inner one', async () => {
  const { sh, task, diff } = setUp({ '.gitignore': '*.log\n' });
  sh('git init -q; git init -q inner');
  expect(listed(await diff(await task('touch a.log inner/a.log')))).toEqual(['added inner/a.log']);
});
