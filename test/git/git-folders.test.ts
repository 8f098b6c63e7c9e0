import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findGitFolders, gitFoldersAt, pointsBack } from '../../files/ignore/git-folders.js';
import { gitIn } from '../support/git.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { createRepository } from './fixture.js';

function createLayouts() {
  const main = createRepository({ 'deep/er/a': '1' });
  const linked = join(scratch(), 'linked é');
  main.git('worktree', 'add', '--detach', linked);
  const library = createRepository({ b: '1' }).root;
  main.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library, 'sub');
  return { main: main.root, linked, submodule: join(main.root, 'sub') };
}

test("a subfolder, a linked work tree and a submodule have git's own answer, and point back", () => {
  const { main, linked, submodule } = createLayouts();
  writeFiles(main, { 'deep/.git/unrelated': '' });
  const link = join(scratch(), 'link');
  symlinkSync(join(main, 'deep/er'), link);
  for (const path of [main, join(main, 'deep/er'), join(linked, 'deep'), submodule, link]) {
    const asked = ['--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir'];
    const [workTree, gitDir, commonDir] = gitIn(path)('rev-parse', ...asked).split('\n');
    expect(findGitFolders(path)).toEqual({ workTree, gitDir, commonDir });
    expect(pointsBack(findGitFolders(path)!)).toBe(true);
  }
  expect(findGitFolders(join(main, 'not/made'))?.workTree).toBe(main);
  expect(findGitFolders(scratch())).toBeUndefined();
});

test("a pointer to somebody else's repository does not point back", () => {
  const { main, linked, submodule } = createLayouts();
  const root = scratch({
    'plain/.git': `gitdir: ${main}/.git\r\n`,
    'linked/.git': `gitdir: ${gitFoldersAt(linked)?.gitDir}`,
    'submodule/.git': `gitdir: ${gitFoldersAt(submodule)?.gitDir}`,
    'common/.git/HEAD': 'ref: refs/heads/main\n',
    'common/.git/commondir': `${main}/.git`,
    'common/.git/gitdir': '.',
    'link/a': '',
  });
  symlinkSync(join(main, '.git'), join(root, 'link/.git'));
  for (const name of ['plain', 'linked', 'submodule', 'common', 'link']) {
    expect(pointsBack(gitFoldersAt(join(root, name))!), name).toBe(false);
  }
});

test('a pointer that is broken, or a FIFO, is no repository', () => {
  const root = scratch({
    'empty/.git': '',
    'gone/.git': 'gitdir: ../nowhere',
    'nul/.git': 'gitdir: a\0b',
    'fifo/a': '',
    'common/.git/HEAD': '',
  });
  execFileSync('mkfifo', [join(root, 'fifo/.git'), join(root, 'common/.git/commondir')]);
  for (const name of ['empty', 'gone', 'nul', 'fifo', 'common']) {
    expect(gitFoldersAt(join(root, name)), name).toBeUndefined();
  }
});
