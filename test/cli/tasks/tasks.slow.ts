import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { bridgeSite } from '../../support/bridge-site.js';
import { step } from '../../support/model-endpoint.js';
import { startServerFs } from '../../support/start-server.js';

async function running() {
  const site = await bridgeSite();
  await site.startBridge([...site.args, '--extras']);
  const tasks = (...args: string[]) => site.run('tasks', ...args, '--state-dir', site.stateDir);
  const settled = (task_id: string) => site.client.call('task.get', { task_id, wait_seconds: 45 });
  return { ...site, tasks, settled };
}

test('a person follows a task, denies one command, approves another and reads the answer', async () => {
  const { tasks, submit, settled, workdir, stateDir, env } = await running();
  const id = await submit(
    step.escalate('touch denied'),
    step.escalate('touch approved'),
    step.say('\u001B[2Jall \u202Edone'),
  );
  const follow = startServerFs(['tasks', 'follow', id, '--state-dir', stateDir], { env });
  const followed = text(follow.child.stdout);
  const first = (await settled(id)).pending_request_id!;

  expect((await tasks('list', '--status', 'active')).stdout).toMatch(
    new RegExp(
      `^ID +STATUS .*TITLE\n${id.slice(0, 12)} +waiting_for_approval +codex +app .*MODEL-SCRIPT`,
    ),
  );
  const shown = (await tasks('show', id.slice(4, 9).toUpperCase())).stdout;
  expect(shown).toMatch(/Command .*touch denied/);
  expect(shown).toContain(`serverfs tasks approve ${id.slice(0, 12)} --request ${first}`);
  expect((await tasks('deny', id.slice(0, 8))).stdout).toMatch(/^Denied:.*touch denied/s);

  await settled(id);
  expect((await tasks('approve', id, '--request', first)).lines).toEqual([
    expect.stringContaining('REQUEST_STALE'),
  ]);
  expect((await tasks('approve', id)).stdout).toMatch(/^Approved, once:.*touch approved/s);

  expect(await follow.exited).toMatchObject({ code: 0 });
  const output = await followed;
  expect(output).toMatch(/task\.started.*approval\.requested.*task\.completed.*Status +succeeded/s);
  expect(output).toMatch(/Result +\\u001b\[2Jall \\u202edone\n$/);
  expect(output).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}/u);
  expect(['denied', 'approved'].map((name) => existsSync(join(workdir, name)))).toEqual([
    false,
    true,
  ]);
});

test('a task that asks a question cannot be approved, but can be cancelled', async () => {
  const { tasks, submit, settled } = await running();
  const id = await submit(step.ask('Which colour?'));
  await settled(id);
  expect((await tasks('show', id)).stdout).toMatch(/Question +Which colour\?\n +- Red\n +- Blue/);
  expect(await tasks('approve', id)).toMatchObject({
    code: 1,
    lines: [expect.stringContaining('asked a question')],
  });

  expect(await tasks('cancel', id)).toMatchObject({ code: 0, stdout: `${id} is cancelled.\n` });
  const { code, stdout } = await tasks('follow', id, '--json');
  const values = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(code).toBe(1);
  expect(values).toContainEqual(expect.objectContaining({ event_type: 'task.cancelled' }));
  expect(values.at(-1)).toMatchObject({ task_id: id, status: 'cancelled' });
});

test('show gives the whole of a long result, and list says when it left tasks out', async () => {
  const { tasks, submit, settled } = await running();
  const id = await submit(step.say('é-', 100_000));
  expect(await settled(id)).toMatchObject({ final_response_truncated: true });
  const { final_response } = JSON.parse((await tasks('show', id, '--json')).stdout);
  expect(final_response === 'é-'.repeat(100_000)).toBe(true);

  const newer = await submit(step.hang());
  expect(JSON.parse((await tasks('list', '--limit', '1', '--json')).stdout)).toMatchObject({
    tasks: [{ task_id: newer }],
    has_more: true,
  });
});

test('with no Bridge running, the command says how to start one and creates nothing', async () => {
  const { run, stateDir } = await bridgeSite();
  expect(await run('tasks', 'list', '--state-dir', stateDir)).toMatchObject({
    code: 1,
    lines: [expect.stringMatching(/no Bridge is running.*`serverfs bridge`/)],
  });
  expect(existsSync(stateDir)).toBe(false);
});
