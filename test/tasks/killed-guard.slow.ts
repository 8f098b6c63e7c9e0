import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { descendantsOf, untilGone } from '../support/processes.js';
import { writeFiles } from '../support/scratch.js';
import { runServerFs } from '../support/start-server.js';
import { startTaskWithOrphan } from './ending-suite.js';
import { killGuard, WRITE } from './kill-guard.js';

test.each(['claude', 'qoder'] as const)(
  'a task on %s ends too, and can be recovered',
  async (runtime) => {
    const { server, orphan, recover } = await killGuard(runtime);
    process.kill(orphan, 'SIGKILL');
    await untilGone([orphan]);
    expect(await runServerFs([...recover, '--yes'])).toMatchObject({ code: 0 });
    await server.call('create_text_file', WRITE);
  },
);

test.each(['recover', 'a deleted marker'])(
  'if the Bridge died with it, then after %s the diff warns that later edits count',
  async (how) => {
    const env = { SERVERFS_EXTRA_TOOLS: 'true', SERVERFS_SANDBOX: 'off' };
    const { server, task_id, guard } = await startTaskWithOrphan('codex', step.hang(), { env });
    const all = [server.pid, guard, ...descendantsOf(guard)];
    for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of all) process.kill(pid, signal);
    await untilGone(all);
    writeFiles(server.workdir, { 'mine.txt': 'my own work' });
    if (how === 'recover')
      await runServerFs(['recover', 'app', '--yes', '--state-dir', server.stateDir]);
    else rmSync(join(server.stateDir, 'markers'), { recursive: true });

    const restarted = await server.start();
    const { files, not_covered } = await restarted.call('get_agent_task_diff', { task_id });
    expect(files).toContainEqual({ path: 'mine.txt', change: 'added' });
    expect(not_covered[0]).toContain('Edits that anyone made in between count');
  },
);

test('a restart keeps the workdir blocked, and a reboot frees it', async () => {
  const { server } = await killGuard();
  await server.close();
  const restarted = await server.start();
  expect(await restarted.fail('create_text_file', WRITE)).toMatchObject({
    code: 'WORKDIR_RECOVERY_REQUIRED',
  });
  await restarted.close();

  const markers = join(server.stateDir, 'markers');
  const marker = join(markers, readdirSync(markers)[0]!);
  writeFileSync(
    marker,
    JSON.stringify({ ...JSON.parse(readFileSync(marker, 'utf8')), boot_id: 'an earlier boot' }),
  );
  await (await server.start()).call('create_text_file', WRITE);
  expect(existsSync(marker)).toBe(false);
});
