import { describe, expect, test } from 'vitest';
import type { RuntimeName } from '../../contract/runtimes.js';
import { describeProcess } from '../../linux/processes.js';
import { isRealAcpAgent } from '../support/acp-agents.js';
import { type Step, step } from '../support/model-endpoint.js';
import { isRunning, until, untilGone, workOf } from '../support/processes.js';
import { writeFiles } from '../support/scratch.js';
import { USERS } from '../support/users.js';
import { type AgentOptions, startAgentServer, UNRESTRICTED } from './agent-server.js';

const LEAVE_ORPHAN = `setsid -f sh -c ': > orphaned; exec sleep 601' < /dev/null > /dev/null 2>&1
until [ -e orphaned ]; do sleep 0.01; done`;
const ENDINGS = ['task.completed', 'task.failed', 'task.cancelled', 'task.interrupted'];

/** A task whose agent has said something and started a daemon, and now waits for its model. */
export async function startTaskWithOrphan(
  runtime: RuntimeName,
  then: Step,
  options: AgentOptions = {},
) {
  const server = await startAgentServer(runtime, { user: UNRESTRICTED, ...options });
  writeFiles(server.workdir, { 'orphan.sh': LEAVE_ORPHAN });
  const gate = server.endpoint.gate();
  const { task_id } = await server.submit([
    step.note('Starting a daemon.'),
    step.shell('sh orphan.sh'),
    gate.step,
    then,
  ]);
  if (isRealAcpAgent(runtime)) {
    const { pending_request_id: request_id } = await server.settle(task_id);
    await server.call('respond_agent_approval', { task_id, request_id, decision: 'approve_once' });
  }
  await gate.reached;
  await waitForEvent(server, task_id, /Starting a daemon/);

  const commandOf = (pid: number) => describeProcess(pid)?.command.join(' ') ?? '';
  const orphan = await until(() =>
    workOf(server.bridge.pid).find((pid) => commandOf(pid) === 'sleep 601'),
  );
  const tree = workOf(server.bridge.pid);
  const [guard, ...work] = tree;
  const agent = work.find((pid) => pid !== orphan && !/^\S*bwrap /.test(commandOf(pid)))!;

  /** On this server or on a later one. */
  async function expectCleanEnd(now: Awaited<ReturnType<typeof server.start>>, ending: object) {
    expect(await now.settle(task_id)).toMatchObject(ending);
    expect(tree.filter(isRunning)).toEqual([]);
    const events = await now.events(task_id);
    expect(events.filter(({ event_type }) => ENDINGS.includes(event_type))).toEqual([
      events.at(-1),
    ]);
    await now.call('create_text_file', { workdir: 'app', path: 'after.txt', content: '' });
  }

  return { server, task_id, gate, tree, orphan, guard: guard!, agent, expectCleanEnd };
}

export async function waitForEvent({ call }, task_id: string, pattern: RegExp) {
  for (let after_event_id = 0; ; ) {
    const page = await call('read_agent_task_events', {
      task_id,
      after_event_id,
      wait_seconds: 45,
    });
    if (pattern.test(JSON.stringify(page.events))) return;
    after_event_id = page.next_after_event_id;
  }
}

export const cutShort = (status: string, error_code: string | null) => ({
  status,
  error_code,
  partial_response: 'Starting a daemon.',
});

/** The ways in which a task can end, which every runtime must pass. */
export const describeEndings = (runtimes: readonly RuntimeName[], users = USERS) =>
  describe.each(runtimes.flatMap((runtime) => users.map((as) => [runtime, as])))(
    '%s, as %s, leaves no process, one truthful status and a writable workdir',
    (runtime, as) => {
      const start = (then: Step, env = {}) => startTaskWithOrphan(runtime, then, { as, env });

      test('after success', async () => {
        const { server, gate, expectCleanEnd } = await start(step.say('Done.'));
        gate.release();
        await expectCleanEnd(server, { status: 'succeeded', final_response: 'Done.' });
      });

      test('after failure', async () => {
        const { server, gate, expectCleanEnd } = await start(step.fail(400));
        gate.release();
        await expectCleanEnd(server, cutShort('failed', 'AGENT_PROVIDER_ERROR'));
      });

      test('after cancel', async () => {
        const { server, task_id, expectCleanEnd } = await start(step.hang());
        await server.call('cancel_agent_task', { task_id });
        await expectCleanEnd(server, cutShort('cancelled', null));
      });

      test('after a timeout', async () => {
        // Most real ACP agents ask no questions, and their first command needs time to be approved.
        const [request, seconds] = isRealAcpAgent(runtime)
          ? [step.shell('touch late'), '8']
          : [step.ask('Well?'), '1'];
        const env = { SERVERFS_AGENT_INTERACTION_TIMEOUT_SECONDS: seconds };
        const { server, task_id, gate, expectCleanEnd } = await start(request, env);
        gate.release();
        await waitForEvent(server, task_id, /interaction\.expired/);
        await expectCleanEnd(server, cutShort('interrupted', 'AGENT_INTERACTION_TIMED_OUT'));
      });

      test('after SIGKILL of the agent', async () => {
        const { server, agent, expectCleanEnd } = await start(step.hang());
        process.kill(agent, 'SIGKILL');
        await expectCleanEnd(server, cutShort('failed', 'AGENT_PROVIDER_DISCONNECTED'));
      });

      test('after SIGKILL of the guard', async () => {
        const { server, guard, expectCleanEnd } = await start(step.hang());
        process.kill(guard, 'SIGKILL');
        await expectCleanEnd(server, cutShort('failed', 'AGENT_PROVIDER_DISCONNECTED'));
      });

      test('after SIGTERM of the Bridge', async () => {
        const { server, tree, expectCleanEnd } = await start(step.hang());
        process.kill(server.pid, 'SIGTERM');
        expect(await server.exited).toEqual({ code: 0, signal: null });
        expect(tree.filter(isRunning)).toEqual([]);
        await expectCleanEnd(await server.start(), cutShort('interrupted', 'BRIDGE_SHUTDOWN'));
      });

      test('after SIGKILL of the Bridge', async () => {
        const { server, tree, expectCleanEnd } = await start(step.hang());
        process.kill(server.pid, 'SIGKILL');
        // No Bridge is running: the guard does this alone.
        await untilGone(tree);
        await expectCleanEnd(await server.start(), cutShort('interrupted', 'BRIDGE_RESTARTED'));
      });
    },
  );
