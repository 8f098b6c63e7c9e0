import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { gitIn } from '../support/git.js';
import { scratch } from '../support/scratch.js';
import { createRepository, hasReftable, serveGit } from './fixture.js';

const numRuns = Number(process.env.RUNS ?? 40);
const NAMES = ['a', 'b', 'é "x"', 'd', 'd/a', 'd/b', 'd/e', 'd/e/a'];
const textOf = (mark: string | number) =>
  Array.from({ length: 8 }, (_, n) => `<${mark}> line ${n}\n`).join('');

const statusAt = (path: string) => {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
};

/** Frees a name, and makes real folders of those above it. */
function clear(root: string, name: string) {
  for (let end = name.indexOf('/'); end > 0; end = name.indexOf('/', end + 1)) {
    const above = join(root, name.slice(0, end));
    if (statusAt(above)?.isDirectory() === false) rmSync(above);
  }
  rmSync(join(root, name), { recursive: true, force: true });
  mkdirSync(dirname(join(root, name)), { recursive: true });
  return join(root, name);
}

const isFile = (root: string, name: string) =>
  statusAt(join(root, name))?.isFile() && !statusAt(dirname(join(root, name)))?.isSymbolicLink();

/** A step that git refuses is simply not taken. */
function tryGit(root: string, ...args: string[]) {
  try {
    return gitIn(root)('--literal-pathspecs', ...args);
  } catch {
    return undefined;
  }
}

const STEPS: Record<string, (root: string, name: string, other: string, n: number) => unknown> = {
  write: (root, name, _, n) => writeFileSync(clear(root, name), textOf(n)),
  append: (root, name, _, n) =>
    isFile(root, name) && writeFileSync(join(root, name), `${n}\n`, { flag: 'a' }),
  revert: (root, name) => writeFileSync(clear(root, name), textOf(name)),
  remove: (root, name) => clear(root, name),
  link: (root, name, other) => symlinkSync(other, clear(root, name)),
  chmod: (root, name) => isFile(root, name) && chmodSync(join(root, name), 0o755),
  rename(root, name, other) {
    if (!isFile(root, name)) return;
    renameSync(join(root, name), join(root, 'moving'));
    renameSync(join(root, 'moving'), clear(root, other));
  },
  add: (root, name) => tryGit(root, 'add', '--all', '--', name),
  addAll: (root) => tryGit(root, 'add', '--all'),
  intend: (root, name) => tryGit(root, 'add', '--intent-to-add', '--', name),
  gitRemove: (root, name) => tryGit(root, 'rm', '-rf', '--', name),
  gitMove: (root, name, other) => tryGit(root, 'mv', '--', name, other),
};

const script = (names: string[], kinds: string[]) =>
  fc.array(
    fc.tuple(fc.constantFrom(...kinds), fc.constantFrom(...names), fc.constantFrom(...names)),
    { minLength: 1, maxLength: 10 },
  );

const LETTERS = { added: 'A', deleted: 'D', modified: 'M', type_changed: 'T', untracked: '?' };
const FORMATS = [[], ...(hasReftable ? [['--ref-format=reftable']] : [])];

test.each(FORMATS.map((options) => [options]))(
  "status, diff, the commit and the index agree with git's own %j",
  async (options) => {
    const served = scratch();
    const w = await serveGit(served);
    let runs = 0;
    const chosen = fc.subarray(['a', 'b', 'é "x"', 'd', '.'], { minLength: 1 });
    const agrees = fc.asyncProperty(
      script(NAMES, Object.keys(STEPS)),
      chosen,
      async (steps, named) => {
        const path = `r${runs++}`;
        const first = Object.fromEntries(
          ['a', 'b', 'd/a', 'd/e/a'].map((name) => [name, textOf(name)]),
        );
        const { root, git } = createRepository(first, join(served, path), ...options);
        steps.forEach(([kind, name, other], n) => STEPS[kind]!(root, name, other, n));
        const twin = join(scratch(), 'twin');
        execFileSync('cp', ['-a', root, twin]);
        const theirs = gitIn(twin);
        const statusOf = (run: typeof git) =>
          run('status', '--porcelain', '-z', '-uall', '--no-renames').split('\0').slice(0, -1);

        const status = statusOf(theirs);
        const { files } = await w.inspect('status', { path });
        const letters = ({ staged, unstaged }) =>
          unstaged === 'untracked' ? '??' : `${LETTERS[staged] ?? ' '}${LETTERS[unstaged] ?? ' '}`;
        expect(files.map((file) => `${letters(file)} ${file.path.slice(path.length + 1)}`)).toEqual(
          status,
        );

        // The one stated difference: a staged deletion counts, though the name is on disk again.
        const leftOut = status.filter(
          (line) => line.startsWith('?? ') && status.includes(`D  ${line.slice(3)}`),
        );
        fc.pre(leftOut.length === 0);
        const patchOf = async (args = {}) =>
          (await w.inspect('diff', { path, ...args })).patch.replaceAll(`${path}/`, '');
        const diff = ['-c', 'core.quotePath=false', 'diff', '--cached', '-M'];
        expect(await patchOf({ staged: true })).toBe(theirs(...diff));
        const index = readFileSync(join(twin, '.git/index'));
        theirs('add', '--all');
        expect(await patchOf()).toBe(theirs(...diff));
        writeFileSync(join(twin, '.git/index'), index);

        const isChanged = (name: string) =>
          name === '.' || status.some((line) => `${line.slice(3)}/`.startsWith(`${name}/`));
        const names = named.filter(isChanged);
        if (names.length === 0) return;
        // Git's own commit of these paths: stage them, and commit an index that has nothing else staged.
        for (const name of names) tryGit(twin, 'add', '--all', '--', name);
        const staged = readFileSync(join(twin, '.git/index'));
        const others = ['a', 'b', 'é "x"', 'd'].filter(
          (name) => !names.includes(name) && !names.includes('.'),
        );
        if (others.length > 0) theirs('reset', '--quiet', '--', ...others);
        const isMade = tryGit(twin, 'commit', '--message', 'Change') !== undefined;
        writeFileSync(join(twin, '.git/index'), staged);

        const args = { path, paths: names.map((name) => `${path}/${name}`), message: 'Change' };
        if (!isMade) {
          expect(await w.code('commit_changes', args)).toBe('NOTHING_TO_COMMIT');
          return;
        }
        await w.call('commit_changes', args);
        const stateOf = (run: typeof git) => [
          run('ls-tree', '-r', 'HEAD'),
          run('ls-files', '--stage'),
          statusOf(run),
        ];
        expect(stateOf(git)).toEqual(stateOf(theirs));
      },
    );
    await fc.assert(agrees, { seed: 29, numRuns });
  },
  600_000,
);

test('no reply has a filtered name, or content that only filtered files hold', async () => {
  const served = scratch();
  const w = await serveGit(served);
  const shown = ['a', 'b', 'd/a'];
  const filtered = ['.env', 'ignored.pem', 'd/id_rsa', '.aws/ignored'];
  let runs = 0;
  const steps = script(
    [...shown, ...filtered],
    ['rename', 'rename', 'gitMove', 'add', 'addAll', 'commit', 'write'],
  );
  const hides = fc.asyncProperty(steps, async (taken) => {
    const path = `r${runs++}`;
    const first = Object.fromEntries(
      [...shown, ...filtered].map((name, n) => [name, textOf(`first${n}`)]),
    );
    const { root, git } = createRepository(
      { ...first, '.gitignore': 'ignored.pem\n.aws/' },
      join(served, path),
    );
    taken.forEach(([kind, name, other], n) =>
      kind === 'commit'
        ? git('commit', '--all', '--allow-empty', '--message', 'More')
        : STEPS[kind]!(root, name, other, n),
    );
    const marksIn = (names: string[]) =>
      names
        .filter((name) => isFile(root, name))
        .map((name) => readFileSync(join(root, name), 'utf8').split('\n')[0]!);
    const secrets = marksIn(filtered).filter((mark) => !marksIn(shown).includes(mark));

    const commits = git('rev-list', 'HEAD').trim().split('\n');
    const calls = [
      {},
      { view: 'log' },
      { view: 'diff' },
      { view: 'diff', staged: true },
      ...commits.flatMap((ref) => [
        { view: 'show', ref },
        { view: 'diff', ref },
        { view: 'diff', ref: `HEAD..${ref}` },
        ...shown.map((name) => ({ view: 'file', ref, path: `${path}/${name}` })),
      ]),
    ];
    const replies = [];
    for (const args of calls) replies.push(await w.raw('inspect_git', { path, ...args }));
    replies.push(await w.raw('checkout_git', { path, ref: commits.at(-1), paths: [path] }));
    replies.push(await w.raw('commit_changes', { path, paths: [path], message: 'Change' }));
    const text = JSON.stringify(replies) + marksIn(shown).join();
    expect([...filtered, ...secrets].filter((secret) => text.includes(secret))).toEqual([]);
  });
  await fc.assert(hides, { seed: 29, numRuns: numRuns / 2 });
}, 600_000);
