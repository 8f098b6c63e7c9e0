import { describe, expect, test } from 'vitest';
import { USERS } from '../support/users.js';
import { startSite } from './site.js';

/** A pack, a loose object and a file of Git LFS, each too large for so small a history to copy. */
async function startWithLinkedObjects(user: string, env = {}) {
  const commit = (name: string) =>
    `head -c 6M /dev/urandom > ${name}; git add README ${name}; git commit -qm ${name}; rm ${name}`;
  const lfs = 'mkdir -p .git/lfs/objects/ab; head -c 6M /dev/urandom > .git/lfs/objects/ab/cd';
  const site = await startSite({
    user,
    before: `git init -qb main; ${commit('packed')}; git gc -q; ${commit('loose')}; ${lfs}`,
    env: { SERVERFS_HISTORY_MAX_BYTES: String(2 ** 26), ...env },
    args: ['--extras'],
  });
  const git = 'git -c safe.directory="*"';
  const state = () =>
    site.outside(`${git} fsck --no-dangling 2>&1; ${git} log --oneline; cksum .git/lfs/*/*/*`);
  const links = () => Number(site.outside('find .git -size +2M -links 2 | wc -l'));
  return { ...site, state, links };
}

const OBJECTS = 'find .git/objects .git/lfs -type f';
const EMPTY_ALL = `chmod -R u+w .git; for f in $(${OBJECTS}); do : > $f; done`;

describe.each(USERS)('as %s', (user) => {
  test.for([
    EMPTY_ALL,
    `chmod -R u+w .git; ${OBJECTS} -exec truncate -s 9 {} +`,
    `${OBJECTS} -exec shred -fun1 {} +; rm -rf .git`,
    'mv .git/objects/pack/*.pack p; chmod u+w p; echo > p',
    'git repack -adq',
  ])('a repository that the history links survives `%s`', async (damage) => {
    const { run, call, state, links } = await startWithLinkedObjects(user);
    const original = state();
    await run('true');
    expect(links()).toBe(3);
    const { task_id } = await run(damage);
    expect(await call('undo_agent_task', { task_id })).toMatchObject({ complete: true });
    expect(state()).toBe(original);
  });

  test('git commits, repacks and collects garbage there', async () => {
    const { run, outside, state } = await startWithLinkedObjects(user);
    const work = 'git gc -q; git checkout -q .; git rm -q loose; git commit -qm less; git gc -q';
    const { exit_code, output } = await run(`set -e; ${work}; git repack -adq`);
    expect(exit_code, output).toBe(0);
    expect(state).not.toThrow();
    expect(outside('git -c safe.directory="*" count-objects -v')).toContain('garbage: 0');
  });
});

test('it survives with the sandbox off too', async () => {
  const { run, call, state } = await startWithLinkedObjects('root', { SERVERFS_SANDBOX: 'off' });
  const original = state();
  const { task_id } = await run(EMPTY_ALL);
  expect(await call('undo_agent_task', { task_id })).toMatchObject({ complete: true });
  expect(state()).toBe(original);
});

test('a later task cannot damage an object that an earlier one moved away', async () => {
  const { run, call, state } = await startWithLinkedObjects('root');
  const original = state();
  const tasks = [await run('mv .git/objects/pack/*.pack p'), await run('echo > p')];
  for (const { task_id } of tasks.reverse()) await call('undo_agent_task', { task_id });
  expect(state()).toBe(original);
});

test('a task is stopped before its write, where the object cannot be copied', async () => {
  const env = { SERVERFS_AGENT_BRIDGE_STATE_DIR: '{home}/state' };
  const { run, outside, state } = await startWithLinkedObjects('an ordinary user', env);
  const original = state();
  await run('true');
  outside('chmod 500 ../state/history/large');
  const reply = await run('echo > .git/lfs/objects/ab/cd');
  outside('chmod 700 ../state/history/large');
  expect(JSON.stringify(reply)).toContain('so the work was stopped');
  expect(state()).toBe(original);
});
