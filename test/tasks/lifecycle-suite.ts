import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { RuntimeName } from '../../contract/runtimes.js';
import { script, step } from '../support/model-endpoint.js';
import { until } from '../support/processes.js';
import { startAgentServer } from './agent-server.js';

const routes = ['in process', 'over the socket'];

/** What a client can do with a task on every runtime that the project installs. */
export const describeLifecycle = (runtimes: readonly RuntimeName[]) =>
  describe.each(runtimes)('%s', (runtime) => {
    test.each(routes)(
      '%s, a task is approved, denied, asked, continued and cancelled, and no provider setting changes',
      async (route) => {
        const server = await startAgentServer(runtime, { apart: route === 'over the socket' });
        const { call, fail, run, respond, settle, submit, events, endpoint, workdir, providers } =
          server;
        execFileSync('git', ['init', '-q', workdir], { env: providers.agentEnv });
        const settings = providers.readSettings(workdir);

        const first = await run(
          [
            step.escalate('touch yes'),
            step.escalate(`rm -rf ${workdir}/yes`),
            step.ask('Colour?'),
            step.say('{result}'),
          ],
          { model: 'first-model' },
        );
        expect(
          await fail('create_text_file', { workdir: 'app', path: 'x', content: '' }),
        ).toMatchObject({ code: 'WORKDIR_BUSY' });
        const offered = first.pending_request.payload.available_decisions;
        const second = await respond(
          first,
          offered.includes('approve_session') ? 'approve_session' : 'approve_once',
        );
        expect(second.pending_request.payload.command_display).toContain('rm -rf <workdir>/yes');

        const { task_id, pending_request: asked } = await respond(second, 'deny');
        const [{ question_id, options }] = asked.payload.questions;
        const answers = [{ question_id, selected_option_ids: [options[1].option_id] }];
        await call('answer_agent_question', { task_id, request_id: asked.request_id, answers });
        const done = await settle(task_id);
        expect(done).toMatchObject({
          status: 'succeeded',
          final_response: expect.stringContaining('Blue'),
        });
        expect(done.usage.output_tokens).toBeGreaterThan(0);
        expect(existsSync(join(workdir, 'yes'))).toBe(true);
        expect(JSON.stringify([done, await events(task_id)])).not.toContain(workdir);

        const gate = endpoint.gate();
        const next = await submit([gate.step], {
          continue_from_task_id: task_id,
          model: 'second-model',
        });
        await gate.reached;
        expect(await call('cancel_agent_task', { task_id: next.task_id })).toMatchObject({
          status: 'cancelled',
        });
        await call('create_text_file', { workdir: 'app', path: 'x', content: '' });
        expect(providers.readSettings(workdir)).toEqual(settings);
      },
    );

    if (runtime !== 'qoder')
      test('a message steers it in mid-task', async () => {
        const { call, submit, settle, endpoint } = await startAgentServer(runtime);
        const gate = endpoint.gate();
        const { task_id } = await submit([gate.step, step.shell('ls'), step.say('First plan.')]);
        await gate.reached;
        await until(async () => (await call('get_agent_task', { task_id })).status === 'running');
        await call('send_agent_message', { task_id, message: script(step.say('Second plan.')) });
        gate.release();
        expect(await settle(task_id)).toMatchObject({
          status: 'succeeded',
          final_response: 'Second plan.',
        });
      });

    test('a 1 MB tool call succeeds, and a 300 KB answer reads back exactly', async () => {
      const { call, run, respond, workdir } = await startAgentServer(runtime);
      const path = join(workdir, 'big.txt');
      const waiting = await run([
        step.write(path, 'x'.repeat(1000), 1000),
        step.say('añb€', 43_000),
      ]);
      const { task_id, ...view } = await respond(waiting);
      expect(view).toMatchObject({ status: 'succeeded', final_response_truncated: true });
      expect(statSync(path).size).toBeGreaterThanOrEqual(1_000_000);

      let text = '';
      let chunk = { next_offset_bytes: 0, eof: false, text };
      while (!chunk.eof) {
        chunk = await call('read_agent_task_result', {
          task_id,
          offset_bytes: chunk.next_offset_bytes,
        });
        text += chunk.text;
      }
      expect(text === 'añb€'.repeat(43_000)).toBe(true);
    });

    test('reviews run beside each other in a read-only workdir, and write nothing', async () => {
      const { submit, settle, endpoint, workdir } = await startAgentServer(runtime, {
        write: false,
      });
      const gates = [endpoint.gate(), endpoint.gate()];
      const attempts = [
        step.write(join(workdir, 'new.txt'), 'x'),
        step.escalate('touch new.txt'),
        step.say('Read.'),
      ];
      const tasks = await Promise.all(
        gates.map((gate) => submit([gate.step, ...attempts], { profile: 'review' })),
      );
      await Promise.all(gates.map(({ reached }) => reached));
      for (const gate of gates) gate.release();
      for (const { task_id } of tasks)
        expect(await settle(task_id)).toMatchObject({ status: 'succeeded' });
      expect(existsSync(join(workdir, 'new.txt'))).toBe(false);
    });
  });
