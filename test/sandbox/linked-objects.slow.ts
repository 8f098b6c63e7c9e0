import { describe, expect, test } from 'vitest';
import { USERS } from '../support/users.js';
import { startSite } from './site.js';

/** A pack and a loose object, each too large for so small a history to copy. */
async function startWithLinkedObjects(user: string, env = {}) {
  const commit = (name: string) =>
    `head -c 6M /dev/urandom > ${name}; git add README ${name}; git commit -qm ${name}; rm ${name}`;
  const site = await startSite({
    user,
    before: `git init -qb main; ${commit('packed')}; git gc -q; ${commit('loose')}`,
    env: { SERVERFS_HISTORY_MAX_BYTES: String(2 ** 26), ...env },
    args: ['--extras'],
  });
  const state = () =>
    site.outside(
      'git -c safe.directory="*" fsck --no-dangling 2>&1; git -c safe.directory="*" log --oneline',
    );
  return { ...site, state };
}

describe.each(USERS)('as %s', (user) => {
  test.for([
    'chmod -R u+w .git; find .git/objects -type f -exec truncate -s 9 {} +',
    'find .git/objects -type f -exec shred -fun1 {} +; rm -rf .git',
  ])('a repository that the history links survives `%s`', async (damage) => {
    const { run, call, outside, state } = await startWithLinkedObjects(user);
    const original = state();
    const { task_id } = await run(damage);
    expect(outside('find .git/objects -size +5M -links 2 | wc -l')).toBe('2');
    expect(await call('undo_agent_task', { task_id })).toMatchObject({ complete: true });
    expect(state()).toBe(original);
  });

  test('git still commits and collects garbage there', async () => {
    const { run, outside, state } = await startWithLinkedObjects(user);
    const work = 'git gc -q; git checkout -q .; git rm -q loose; git commit -qm less; git gc -q';
    const { exit_code, output } = await run(`set -e; ${work}; git gc -q`);
    expect(exit_code, output).toBe(0);
    expect(state).not.toThrow();
    expect(outside('git -c safe.directory="*" count-objects -v')).toContain('garbage: 0');
  });

  test('`git gc` passes where it has nothing to add to the pack', async () => {
    const { run, outside } = await startWithLinkedObjects(user);
    outside('git -c safe.directory="*" gc -q; chown -R --reference=. .git');
    expect(await run('git gc -q')).toMatchObject({ exit_code: 0 });
  });
});

test('the owner can open the linked objects to a task', async () => {
  const env = { SERVERFS_SANDBOX_WRITE: '.git/objects' };
  const { run } = await startWithLinkedObjects('root', env);
  expect(await run('rm .git/objects/pack/*.pack')).toMatchObject({ output: '', exit_code: 0 });
});
