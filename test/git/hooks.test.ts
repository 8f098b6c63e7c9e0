import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { expect, test } from 'vitest';
import type { Bridge } from '../../contract/bridge.js';
import type { Caller } from '../../contract/oauth.js';
import { hookRunner } from '../../mcp/tools/git/run-hooks.js';
import { SECRET, startSite } from '../sandbox/site.js';
import { until } from '../support/processes.js';
import { writeFiles } from '../support/scratch.js';
import { workdirAt } from '../support/served-workdir.js';
import { serveRepository, writeHooks } from './fixture.js';

async function startRepository(init = 'git init -qb main') {
  const site = await startSite({
    args: ['--git'],
    before: `${init}; git add README; git commit -qm First`,
  });
  const change = { workdir: 'app', paths: ['README'], message: 'Change' };
  writeFiles(site.app, { README: 'changed\n' });
  return {
    ...site,
    change,
    hooks: (hooks: Record<string, string>, folder = '.git/hooks') =>
      writeHooks(join(site.app, folder), hooks),
    commit: (more = {}) => site.call('commit_changes', { ...change, ...more }),
    refuse: (more = {}) => site.fail('commit_changes', { ...change, ...more }),
  };
}

test('hooks run in the sandbox, see just the commit on its branch, and decide', async () => {
  const w = await startRepository();
  w.outside('echo mine > other; git add other');
  const look =
    'git branch --show-current; git diff --cached --name-only; cat .env ~/.ssh/id_ed25519';
  w.hooks({ 'pre-commit': `${look}; exit 3` });
  const { code, text } = await w.refuse({ branch: 'fix' });
  expect(code).toBe('GIT_HOOK_FAILED');
  expect(text).toMatch(/\nfix\nREADME\n[^]*pre-commit hook failed.*\n.*status 3/);
  expect(text).not.toMatch(new RegExp(`${SECRET}|other`));
  expect(w.outside('git branch; git status --short -uno')).toBe('* main\n M README\nA  other');

  w.hooks({
    'pre-commit': 'echo formatted > README; git add README',
    'prepare-commit-msg': 'echo "$2" >> "$1"',
    'commit-msg': 'printf "\\nChange-Id: 1\\n\\n" >> "$1"',
    'post-commit': 'git rev-parse HEAD > after; exit 1',
  });
  const made = await w.commit({ branch: 'fix' });
  expect(made.notes.join()).toMatch(/hook changed.*post-commit hook did not pass/s);
  expect(w.outside('git log -1 --format=%B fix; git show fix:README; cat after')).toBe(
    `Change\nmessage\n\nChange-Id: 1\n\nformatted\n${made.commit}`,
  );
  expect(w.outside('git status --short -uno')).toBe('A  other');
  expect(readdirSync(join(w.app, '.git')).join()).not.toContain('.lock');
});

test("the user's own hook folder is lent, and a hook gets no file into the commit from outside", async () => {
  const w = await startRepository();
  w.outside('git config --global core.hooksPath "~/hooks"');
  w.hooks({ 'commit-msg': 'ln -sf ~/.ssh/id_ed25519 "$1"' }, '../hooks');
  expect((await w.refuse()).text).toContain('removed the commit');
  w.hooks({ 'commit-msg': 'echo 1 > .hidden; git add .hidden' }, '../hooks');
  expect((await w.refuse()).text).toContain('staged a filtered file');
  expect(await w.commit({ no_verify: true })).toMatchObject({ skipped_hooks: ['commit-msg'] });
});

test('a call that is given up ends its hook, and commits nothing', async () => {
  const w = await startRepository();
  w.hooks({ 'pre-commit': ': > started; sleep 600' });
  const client = w.client as unknown as Client;
  const request = { name: 'commit_changes', arguments: { ...w.change, branch: 'fix' } };
  const stop = new AbortController();
  const call = client.callTool(request, undefined, { signal: stop.signal });
  await until(() => existsSync(join(w.app, 'started')));
  stop.abort();
  await expect(call).rejects.toThrow(/abort/i);
  rmSync(join(w.app, '.git/hooks/pre-commit'));
  expect(await w.commit()).toMatchObject({ branch: 'main' });
  expect(w.outside('git branch; git rev-list --count HEAD')).toBe('* main\n2');
});

test('in a part of a repository, whose git folder no sandbox has, hooks refuse the commit', async () => {
  const w = await startRepository('git init -qb main ..');
  w.hooks({ 'pre-commit': ': > ran' }, '../.git/hooks');
  expect((await w.refuse()).code).toBe('GIT_HOOK_REQUIRED');
  expect(existsSync(join(w.app, '../ran'))).toBe(false);
});

test("where no code may run a hook refuses the commit, but Husky's idle stubs are no hooks", async () => {
  const w = await serveRepository({ a: '1' });
  w.git('config', 'core.hooksPath', '.husky/_');
  writeHooks(w.at('.husky/_'), { 'pre-commit': 'exit 0', 'post-commit': 'exit 0' });
  w.write({ a: '2' });
  await w.commit('a');
  w.write({ a: '3', '.husky/pre-commit': 'npm test' });
  expect(await w.refuse('a')).toMatchObject({
    code: 'GIT_HOOK_REQUIRED',
    text: expect.stringContaining('(pre-commit)'),
  });
  expect(w.git('status', '--porcelain', '-uno')).toBe(' M a\n');
});

test('a token that may only write runs no hook', () => {
  const commands = new Map([['test', { words: ['true'] as const, takesArgs: false }]]);
  const runnerFor = (...scopes: string[]) =>
    hookRunner(
      {} as Bridge,
      workdirAt('/', { commands }),
      { scopes } as unknown as Caller,
      new AbortController().signal,
    );
  expect(runnerFor('write', 'agents')).toBeUndefined();
  expect(runnerFor('write', 'commands')).toBeTypeOf('function');
});
