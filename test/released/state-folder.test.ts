import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { listed, readTree } from '../history/fixture.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';
import { rewritePaths, STORED_ROOT, serveArguments } from './state-folder.js';

/** Each has an archive here, which `make-fixture.ts` made with that release. */
const RELEASES = ['30281cc'];

/** Today's server on a copy of what `release` wrote. It has no agent that it could start. */
async function openStateOf(release: string) {
  const root = scratch();
  const archive = fileURLToPath(new URL(`${release}.tar.gz`, import.meta.url));
  execaSync('tar', ['-xpzf', archive, '--no-same-owner'], { cwd: root });
  rewritePaths(join(root, 'state'), STORED_ROOT, root);
  const { tasks, replies } = JSON.parse(readFileSync(join(root, 'record.json'), 'utf8'));
  const env = {
    SERVERFS_AGENT_TASK_RETENTION_HOURS: '876000',
    SERVERFS_CODEX_BIN: '/bin/false',
    SERVERFS_CLAUDE_BIN: '/bin/false',
  };
  return {
    start: () => startServer(serveArguments(root), { env }),
    tasks,
    replies,
    named: (name: string) => tasks.find((task) => task.name === name),
    tree: (workdir: string) => readTree(join(root, workdir)),
  };
}

describe.for(RELEASES)('a state folder written by %s', (release) => {
  test('gives the same tasks, events, results and diffs', async () => {
    const { start, replies, named } = await openStateOf(release);
    const server = await start();

    expect(replies).not.toEqual([]);
    for (const { tool, args, result, error } of replies) {
      const call = `${tool} ${JSON.stringify(args)}`;
      if (error) {
        expect((await server.fail(tool, args)).code, call).toBe(error);
        continue;
      }
      // A reply may gain fields, and its sentences may be reworded.
      const { not_covered, ...facts } = result;
      expect(await server.call(tool, args), call).toMatchObject(facts);
    }

    const { task_id: edited, submission } = named('edited');
    const { not_covered } = await server.call('get_agent_task_diff', { task_id: edited });
    expect(JSON.stringify(not_covered)).toContain('scratch.log');
    expect(await server.call('submit_agent_task', submission)).toMatchObject({ task_id: edited });

    const { task_id } = named('spooled');
    const hash = createHash('sha256');
    for (let chunk = { eof: false, next_offset_bytes: 0, text: '' }; !chunk.eof; ) {
      const offset_bytes = chunk.next_offset_bytes;
      chunk = await server.call('read_agent_task_result', { task_id, offset_bytes });
      hash.update(chunk.text);
    }
    expect((await server.call('get_agent_task', { task_id })).result).toMatchObject({
      storage: 'spool',
      sha256: hash.digest('hex'),
    });
  });

  test('lets each task be undone, the last one first', async () => {
    const { start, tasks, tree } = await openStateOf(release);
    const server = await start();
    const writers = tasks.filter(({ submission }) => submission.profile !== 'review');

    for (const { name, task_id, submission, before } of writers.reverse()) {
      expect(await server.call('undo_agent_task', { task_id }), name).toMatchObject({
        undone: true,
      });
      // Git ignores the log, so undo leaves what the first task added to it.
      const log = submission.workdir === 'app' && { 'scratch.log': '100644 x\ny\n' };
      expect(tree(submission.workdir), name).toEqual({ ...before, ...log });
    }
  });

  test('has its unfinished task ended, with a diff and a free workdir', async () => {
    const { start, named } = await openStateOf(release);
    const server = await start();
    const { task_id } = named('unfinished');

    expect(await server.call('get_agent_task', { task_id })).toMatchObject({
      status: 'interrupted',
    });
    expect(listed(await server.call('get_agent_task_diff', { task_id }))).toEqual([
      'deleted lost.txt',
    ]);
    await server.call('create_text_file', { workdir: 'lib', path: 'new.txt', content: 'new' });
  });
});
