import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { surveyFolder } from '../../history/capture/survey.js';
import { FILTERS, listed, setUp } from './fixture.js';

describe('what a chat may not see', () => {
  const files = { '.github/ci.yml': 'private words', 'vault/key': 'private words', a: 'a' };
  const filters = { ...FILTERS, allow_hidden: false, extra_deny_globs: ['vault'] };

  test.for([
    'rm -r .github',
    'echo private >.github/added',
    'mv .github/ci.yml seen; echo more >>seen',
    'echo broken >vault/key',
  ])('is restored and counted, but not named or shown, after %s', async (work) => {
    const { task, diff, undo, tree } = setUp(files, { filters: { allow_hidden: false } });
    const original = tree();
    const id = await task(work);
    for (const reply of [await diff(id, { filters }), await undo(id, { filters })]) {
      expect(reply).toMatchObject({ hidden_files: 1, complete: true });
      expect(JSON.stringify(reply)).not.toMatch(/github|ci\.yml|vault|private|broken/);
    }
    expect(tree()).toEqual(original);
  });

  test('does not block undo when it has changed again, and is not touched', async () => {
    const { task, undo, tree, sh } = setUp(files, { filters: { allow_hidden: false } });
    const id = await task('echo 1 >a; echo 1 >.github/ci.yml');
    sh('printf mine >.github/ci.yml');
    expect(await undo(id)).toMatchObject({
      complete: false,
      not_covered: ['Left alone, as they were changed again later: 1 hidden path.'],
    });
    expect(tree()).toMatchObject({ a: '100644 a', '.github/ci.yml': '100644 mine' });
  });

  test.for(['.env', '.aws/deep/config'])(
    'a change to %s is noticed, with no copy',
    async (path) => {
      const { task, diff, undo, sh, stateDir } = setUp({ [path]: 'SECRET=1' });
      const id = await task(`printf SECRET=2 >${path}`);
      expect(await diff(id)).toMatchObject({ files: [], complete: false });
      expect(await undo(id)).toMatchObject({ undone: false, complete: false });
      expect(sh(`grep -rl SECRET '${stateDir}' || true`)).toBe('');
    },
  );
});

test.for([
  ['ignores it', 'echo broken >src/a; echo a >>.gitignore'],
  ['ignores everything', "echo broken >src/a; echo '*' >.gitignore"],
  ['ignores its folder', 'echo broken >src/a; echo src >>.gitignore'],
  ['makes it too large to hold in memory', 'truncate -s 17M src/a'],
  ['puts a large file in place of its folder', 'rm -r src; truncate -s 17M src'],
])('what the first snapshot holds comes back although the task %s', async ([, work]) => {
  const { task, undo, sh } = setUp({ '.gitignore': '', 'src/a': 'a' });
  const sums = () => sh('find . -type f -exec cksum {} + | sort');
  const original = sums();
  const id = await task(work!);
  const changed = sums();
  for (const redo of [false, true, false]) {
    expect((await undo(id, { redo })).complete).toBe(true);
    expect(sums()).toBe(redo ? changed : original);
  }
});

describe('ignore rules', () => {
  test.for([
    ['an ignored repository', 'api', 'git init -q api; echo /api/ >.gitignore'],
    ['an ignored folder of repositories', 'all/api', 'git init -q all/api; echo all >.gitignore'],
    [
      'a repository deep in an ignored folder',
      'x/y/api',
      'git init -q x/y/api; echo x >.gitignore',
    ],
    ['a tracked file', 'api', "git add api; echo '*.txt' >.gitignore"],
  ])('do not keep %s from being restored', async ([, folder, setting]) => {
    const { task, undo, sh } = setUp({ [`${folder}/a.txt`]: 'a' });
    sh(`git init -q; ${setting}`);
    const reply = await undo(await task(`echo broken >${folder}/a.txt`));
    expect(reply).toMatchObject({ undone: true, complete: true });
    expect(sh(`cat ${folder}/a.txt`)).toBe('a');
  });

  test('count when they lie above the workdir, or in info/exclude', async () => {
    const { task, diff, sh, workdir, root } = setUp({ '.gitignore': '*.log', 'app/a': '' });
    sh("git init -q; echo '*.tmp' >.git/info/exclude");
    Object.assign(workdir, { root: join(root, 'app') });
    const reply = await diff(await task('cd app; touch b b.log b.tmp'));
    expect(listed(reply)).toEqual(['added b']);
    expect((await diff(await task('echo more >>app/b.tmp'))).complete).toBe(false);
  });
});

test('a repository above the workdir that ignores all of it has no say', async () => {
  const { task, undo, sh, workdir, root } = setUp({ '.gitignore': '*', 'app/a': 'a' });
  sh('git init -q');
  Object.assign(workdir, { root: join(root, 'app') });
  const reply = await undo(await task('cd app; echo broken >a; touch b'));
  expect([listed(reply), reply.complete]).toEqual([['modified a', 'added b'], true]);
});

describe('past a limit', () => {
  const crowd = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`app/crowd/${n}`, '']));
  const files = {
    ...crowd,
    'app/thesis': 'thesis',
    medium: 'm'.repeat(400),
    large: 'l'.repeat(700),
  };

  test.for([
    [{ maxBytes: 1000 }, 'rm large', '"large"'],
    [{ maxEntries: 32 }, 'rm app/crowd/1', '"app/crowd"'],
  ] as const)('%o, the largest is left out, which is known first', async ([limits, work, name]) => {
    const { capture, view, undo, sh, workdir, stateDir } = setUp(files, { limits });
    const news = await capture('task', 'before');
    expect(news).toEqual({ coverage: 'partial', reason: expect.stringContaining('out 1 path') });
    expect(view('task')).toEqual(news);
    expect(await surveyFolder(workdir, stateDir)).toEqual(news);

    sh(`rm app/thesis medium; ${work}`);
    await capture('task', 'after');
    const reply = await undo('task');
    expect(listed(reply)).toEqual(['deleted app/thesis', 'deleted medium']);
    expect(reply.complete).toBe(false);
    expect(reply.not_covered.join()).toContain(name);
    expect(sh('cat app/thesis')).toBe('thesis');
  });

  test.for([
    [{ maxBytes: 1000 }, 'for n in 1 2 3; do seq $n 200 >out$n; done', true],
    [{ maxEntries: 5 }, 'mkdir out; cd out; touch $(seq 20)', false],
  ] as const)(
    '%o that the task passes, a small file still comes back',
    async ([limits, work, isComplete]) => {
      const { task, undo, sh } = setUp({ 'dir/small': 'small' }, { limits });
      expect((await undo(await task(`rm dir/small; ${work}`))).complete).toBe(isComplete);
      expect(sh('cat dir/small')).toBe('small');
    },
  );

  test('of time, what was not reached is said to be left out', async () => {
    const { task, undo, view } = setUp(files, { limits: { maxMs: -1 } });
    const id = await task('echo 1 >app/thesis');
    expect(view(id)?.coverage).toBe('partial');
    expect((await undo(id)).complete).toBe(false);
  });

  test('of free space, undo is known to be unavailable from the start', async () => {
    const { capture, undo } = setUp(files, { limits: { minFreeBytes: 2 ** 60 } });
    expect(await capture('task', 'before')).toMatchObject({ coverage: 'unavailable' });
    await expect(undo('task')).rejects.toMatchObject({ code: 'SNAPSHOT_UNAVAILABLE' });
  });
});

test('names that are not UTF-8 are told apart, listed and restored', async () => {
  const { task, undo, sh } = setUp();
  const names = String.raw`a=$(printf 'caf\351'); b=$(printf 'caf\350');`;
  sh(`${names} echo a >$a.txt; echo b >$b.txt; mkdir $a; echo c >$a/$b`);
  const reply = await undo(await task(`${names} echo x >$a.txt; rm -r $a; touch $b`));
  expect(listed(reply)).toContain('modified caf\uFFFDxE9.txt');
  expect(sh(`${names} cat $a.txt $b.txt $a/$b; ls | wc -l`)).toBe('a\nb\nc\n3');
});

test('the pages of a running task come from one moment, even if it ends meanwhile', async () => {
  const { capture, diffAtWork, diff, sh } = setUp();
  await capture('task', 'before');
  sh('seq 12000 >a');
  const first = await diffAtWork('task');
  sh('echo last >a');
  await capture('task', 'after');
  const second = await diff('task', { offset: first.next_offset! });
  expect(second).toMatchObject({ in_progress: true, diff: expect.stringMatching(/\+12000\n$/) });
  expect((await diff('task')).diff).toContain('+last');
});

test.for([
  ['', true],
  ['echo 1 >vault/deep/key', false],
] as const)(
  "a denied folder that the first snapshot holds, as a private copy's does, is compared after `%s`",
  async ([work, complete]) => {
    const { task, diff, sh, workdir } = setUp({ 'vault/deep/key': 'key' });
    const id = await task(() => {
      Object.assign(workdir, { filters: { ...FILTERS, extra_deny_globs: ['vault'] } });
      sh(work);
    });
    expect(await diff(id)).toMatchObject({ files: [], complete });
  },
);
