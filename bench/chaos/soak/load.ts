import assert from 'node:assert/strict';
import type { RunningServer } from '../../../test/support/mcp-client.js';
import { type Step, script, step } from '../../../test/support/model-endpoint.js';

/** It prints `failure`, which tells the scripted model what to do, until there is a `fixed`. */
export const CHECK = `check=sh -c '[ -e fixed ] || ! cat failure'`;

/** Eight of every 20 tasks do more than answer. */
export async function runTask({ call }: RunningServer, workdir: string, index: number) {
  const settle = async (task_id: string) => {
    for (;;) {
      const view = await call('get_agent_task', { task_id, wait_seconds: 45 });
      if (view.completed_at || view.pending_request) return view;
    }
  };
  const submit = async (more: object, ...steps: Step[]) => {
    const submission = { runtime: 'codex', workdir, prompt: script(...steps), ...more };
    return (await call('submit_agent_task', submission)).task_id;
  };
  const runWith = async (more: object, ...steps: Step[]) => settle(await submit(more, ...steps));
  const run = (...steps: Step[]) => runWith({}, ...steps);
  const answer = `Answer ${index}.`;

  switch (index % 20) {
    case 0: {
      const { task_id, pending_request_id: request_id } = await run(
        step.escalate(`echo ${index} > approved.txt`),
        step.say(answer),
      );
      await call('respond_agent_approval', { task_id, request_id, decision: 'approve_once' });
      return assert.equal((await settle(task_id)).final_response, answer);
    }
    case 3: {
      const { output } = await call('run_command', { workdir, name: 'echo', args: [answer] });
      return assert.equal(output, `${answer}\n`);
    }
    case 5: {
      const { task_id } = await run(step.ask('Go on?'));
      return assert.equal((await call('cancel_agent_task', { task_id })).status, 'cancelled');
    }
    case 8: {
      // The question holds the workdir while three more tasks line up.
      const asking = await run(step.ask('Go on?'));
      const [dropped, kept] = [
        await submit({ queue: true }),
        await submit({ queue: true }, step.say('First.')),
      ];
      const last = await submit({ queue: true, after_task_id: kept }, step.say(answer));
      for (const task_id of [dropped, asking.task_id]) await call('cancel_agent_task', { task_id });
      assert.equal((await settle(dropped)).started_at, null);
      return assert.equal((await settle(last)).final_response, answer);
    }
    case 10:
      return assert.equal((await run(step.fail(400))).status, 'failed');
    case 13: {
      const content = script(step.shell('touch fixed'), step.say(answer));
      await call('create_text_file', { workdir, path: 'failure', content });
      const firstTry = [step.shell('touch tried'), step.say('Not yet.')];
      const { check } = await runWith({ check: 'check', unattended: true }, ...firstTry);
      assert.deepEqual(
        check.rounds.map(({ passed }) => passed),
        [false, true],
      );
      const changes = ['failure', 'tried', 'fixed'].map((path) => ({ action: 'delete', path }));
      return call('change_paths', { workdir, changes });
    }
    case 15: {
      const { task_id } = await run(step.shell(`echo ${index} > undone.txt`), step.say(answer));
      assert.match((await call('get_agent_task_diff', { task_id })).diff, /undone\.txt/);
      return call('undo_agent_task', { task_id });
    }
    case 18: {
      const { task_id } = await runWith(
        { isolated: true },
        step.shell(`echo ${index} > applied.txt`),
      );
      assert.equal((await call('apply_agent_task', { task_id })).files[0].path, 'applied.txt');
      return call('discard_agent_task', { task_id });
    }
    default:
      assert.equal((await run(step.say(answer))).final_response, answer);
  }
}

export const CALLS_PER_BATCH = 16;

/** Calls that leave the workdir as it was. The last one fails. */
export async function runCalls({ call, fail }: RunningServer, workdir: string, index: number) {
  const file = { workdir, path: `file-${index}.txt` };
  const created = await call('create_text_file', { ...file, content: `first ${index}\n` });
  const { revision } = await call('edit_text_file', {
    ...file,
    expected_revision: created.revision,
    edits: [{ old_text: 'first', new_text: 'second' }],
  });
  assert.equal((await call('read_text_file', file)).content, `second ${index}\n`);
  const files = [
    {
      path: file.path,
      expected_revision: revision,
      edits: [{ old_text: 'second', new_text: 'third' }],
    },
  ];
  const edited = await call('edit_text_files', { workdir, files });
  const changes = [{ action: 'move', path: file.path, destination: `moved/${file.path}` }];
  const moved = await call('change_paths', { workdir, changes });
  assert.equal(
    (await call('list_changes', { workdir, limit: 5 })).changes[0].change_id,
    moved.change_id,
  );
  for (const { change_id } of [moved, edited]) await call('undo_change', { change_id });
  await call('undo_change', { change_id: edited.change_id, redo: true });
  const redone = await call('stat_file', file);
  await call('list_directory', { workdir });
  await call('find_files', { workdir, pattern: `*-${index}.txt` });
  assert.equal((await call('search_text', { workdir, query: `third ${index}` })).total, 1);
  await call('list_agent_tasks', { limit: 5 });
  await call('delete_file', { ...file, expected_revision: redone.revision });
  assert.equal((await fail('read_text_file', file)).code, 'PATH_NOT_FOUND');
}
