import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTree } from '../history/fixture.js';
import { scratch } from '../support/scratch.js';
import { runServerFs, startServer } from '../support/start-server.js';

test('a person lists, shows and undoes what a chat did, with no server and no --extras', async () => {
  const [root, stateDir] = [scratch({ 'notes.md': '\u001B[2Jmine\n' }), scratch()];
  const before = readTree(root);
  const changes = (...args: string[]) => runServerFs(['changes', ...args, '--state-dir', stateDir]);
  expect((await changes()).stdout).toBe('No changes.\n');

  const server = await startServer([`app=${root}`, '--write', '--state-dir', stateDir]);
  const file = { workdir: 'app', path: 'notes.md' };
  const { revision } = await server.call('stat_file', file);
  const { change_id } = await server.call('delete_file', { ...file, expected_revision: revision });
  await server.close();

  const { stdout: list } = await changes('list', join(root, 'notes.md'));
  expect(list).toMatch(new RegExp(`^${change_id} .* app +delete_file +notes.md$`, 'm'));
  expect((await changes('list', join(root, 'other'))).stdout).toBe('No changes.\n');
  const { stdout: diff } = await changes('show', change_id.slice(4, 9));
  expect([diff.includes('mine'), diff.includes('\u001B')]).toEqual([true, false]);
  expect(await changes('undo', 'nonsense')).toMatchObject({ code: 1 });
  expect((await changes('undo', change_id)).stdout).toMatch(/^Undone:\n {2}deleted +notes.md/);
  expect(readTree(root)).toEqual(before);
});
