import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitFoldersAt } from '../../files/ignore/git-folders.js';
import { NotConfined } from '../../git/confinement.js';
import { initRepository, runGit, withSafeGit } from '../../git/safe-git.js';
import { readStaged } from '../../git/staged.js';
import { readUserConfig } from '../../git/user-config.js';
import { IDENTITY } from '../support/git.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { createRepository, serveRepository } from './fixture.js';

function replaceWithFifo(path: string) {
  rmSync(path, { force: true });
  execFileSync('mkfifo', [path]);
}

test('git outside a repository does not enter one that it is pointed at', async () => {
  const { root } = createRepository({ a: '1' });
  await expect(runGit(['-C', root, 'status'])).rejects.toMatchObject({ exitCode: 128 });
});

test('input may be a stream, and a stream that fails is the error', async () => {
  const folders = await initRepository(scratch());
  async function* chunks(error?: Error) {
    yield Buffer.from([0xff, 0]);
    if (error) throw error;
  }
  await withSafeGit(folders, {}, async (git) => {
    const id = await git.run(['hash-object', '-w', '--stdin'], { input: chunks() });
    expect(await git.run(['cat-file', 'blob', id.trim()])).toBe('\xff\0');
    const input = chunks(new Error('Broken'));
    await expect(git.run(['hash-object', '--stdin'], { input })).rejects.toThrow('Broken');
    expect(await git.run(['version'], { input: Buffer.alloc(2 ** 22) })).toContain('git version');
  });
});

test('git that waits at a FIFO is stopped by the time limit, or by the caller', async () => {
  const fifo = join(scratch(), 'fifo');
  replaceWithFifo(fifo);
  const args = ['config', '--list', '--file', fifo];
  await expect(runGit(args, { seconds: 0.1 })).rejects.toThrow('took more than 0.1 seconds');
  const caller = new AbortController();
  const running = runGit(args, { signal: caller.signal });
  caller.abort(new Error('Given up'));
  await expect(running).rejects.toThrow('Given up');
});

test.each(['index', 'config'])('a FIFO in place of the %s is refused at once', async (name) => {
  const { root } = createRepository({ a: '1' });
  replaceWithFifo(join(root, '.git', name));
  for (const lenders of [[], 'any'] as const) {
    const status = withSafeGit(gitFoldersAt(root)!, { lenders }, (git) => git.run(['status']));
    await expect(status).rejects.toThrow(NotConfined);
  }
});

test('objects are borrowed only from the lenders that the caller names', async () => {
  const lender = join(createRepository({ a: 'lent' }).root, '.git/objects');
  const { root, git } = createRepository();
  writeFiles(root, { '.git/objects/info/alternates': `${lender}\n`, a: 'lent' });
  git('add', 'a');
  const read = (lenders: string[]) => readStaged(gitFoldersAt(root)!, ['a'], { lenders });
  await expect(read([])).rejects.toThrow(NotConfined);
  expect(String((await read([lender])).get('a'))).toBe('lent');
  writeFiles(lender, { 'info/alternates': scratch() });
  await expect(read([lender])).rejects.toThrow(NotConfined);
});

test('staged content is read for tracked files only', async () => {
  const files = { lost: 'lost', '.env': 'A=1\n', z: 'z', 'é/new\nline': '' };
  const { root, git, write } = createRepository(files);
  write({ '.env': 'A=secret\n', untracked: 'secret' });
  const blob = git('rev-parse', ':lost').trim();
  rmSync(join(root, '.git/objects', blob.slice(0, 2), blob.slice(2)));
  const staged = await readStaged(gitFoldersAt(root)!, ['lost', '.env', 'z', 'untracked', 'é']);
  expect([...staged].map(([name, content]) => [name, String(content)])).toEqual(
    Object.entries(files).slice(1),
  );
});

test("the user's config follows includeIf, and its portable form has no program or secret", async () => {
  const w = await serveRepository({ a: '1' });
  writeFiles(w.home, {
    '.gitconfig': `${IDENTITY}[includeIf "gitdir:${w.root}/"]\npath = work
      [core]\nexcludesFile = ~/ignored\npager = secret\n[remote "x"]\nurl = https://secret@x.test`,
    work: '[user]\nemail = work@example.com',
  });
  const { portable, files } = await readUserConfig(gitFoldersAt(w.root));
  const get = ['config', '--file', '-', 'user.email'];
  expect(await runGit(get, { input: portable })).toBe('work@example.com\n');
  expect(String(portable)).not.toContain('secret');
  expect(files).toEqual([`${w.home}/ignored`, `${w.home}/.config/git/attributes`]);
  const outside = await readUserConfig(undefined);
  expect(await runGit(get, { input: outside.portable })).toBe('tester@example.com\n');
});
