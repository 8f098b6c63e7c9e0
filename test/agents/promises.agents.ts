import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { modelIdFor, REAL_ACP_AGENTS } from '../support/acp-agents.js';
import { REJECTED_MODEL, script, step, USAGE_PER_REPLY } from '../support/model-endpoint.js';
import { workOf } from '../support/processes.js';
import { startAgentServer } from '../tasks/agent-server.js';
import { listeningSockets, socketsOf } from './ports.js';

const env = { SERVERFS_EXTRA_TOOLS: 'true' };
const ECHO_MODEL = [step.say('{model}')];

/** Each would end approvals, change the settings or be answered by the agent's own program. */
const SLASH_COMMANDS = {
  gemini: '/memory list',
  opencode: '/init',
  qwen: '/model second-model',
  copilot: '/allow-all on',
};

describe.each(REAL_ACP_AGENTS)('%s', (runtime) => {
  const idOf = (model: string) => modelIdFor(runtime, model);

  test("runs exactly the chosen model, keeps or changes it in a continuation, and leaves the user's settings", async () => {
    const { call, run, endpoint, providers, workdir, pid } = await startAgentServer(runtime);
    const settings = providers.readSettings(workdir);
    const { status, models } = await call('list_agent_models', { runtime });
    expect([status, endpoint.requests, workOf(pid)]).toEqual(['ok', [], []]);
    // Gemini CLI lists Google's models, and Copilot CLI none for an endpoint of the user's own.
    const listed = { gemini: 'gemini-2.5-pro', copilot: undefined }[runtime];
    const expected = ['gemini', 'copilot'].includes(runtime) ? listed : idOf('first-model');
    expect(models.find(({ id }) => id === expected)?.id).toBe(expected);

    async function runOn(model: string, prompt: string, more = {}) {
      const before = endpoint.requests.length;
      const task = await run([], { prompt: `${prompt}\n${script(...ECHO_MODEL)}`, ...more });
      expect(task).toMatchObject({ status: 'succeeded', final_response: model });
      expect(task.warnings).toBeUndefined();
      expect(new Set(endpoint.requests.slice(before).map((each) => each.model))).toEqual(
        new Set([model]),
      );
      return { continue_from_task_id: task.task_id, usage: task.usage };
    }
    const { usage: _, ...first } = await runOn('first-model', 'Remember heliotrope.', {
      model: idOf('first-model'),
    });
    const { usage, ...kept } = await runOn('first-model', 'Go on.', first);
    expect(usage?.output_tokens).toBe(
      runtime === 'opencode' ? undefined : USAGE_PER_REPLY.output_tokens,
    );
    await runOn('second-model', 'Go on.', { ...kept, model: idOf('second-model') });
    expect(endpoint.requests.at(-1)!.prompt).toContain('heliotrope');
    await runOn('default-model', 'Start afresh.');
    expect(providers.readSettings(workdir)).toEqual(settings);
  });

  test('fails on a model that the endpoint rejects, and tries no other', async () => {
    const { run, endpoint } = await startAgentServer(runtime);
    expect(await run(ECHO_MODEL, { model: idOf(REJECTED_MODEL) })).toMatchObject({
      status: 'failed',
      error_code: 'AGENT_PROVIDER_ERROR',
      error_message: expect.stringContaining(REJECTED_MODEL),
    });
    expect(new Set(endpoint.requests.map(({ model }) => model))).toEqual(new Set([REJECTED_MODEL]));
  });

  test('asks with the real command or patch, even after a slash command, and can be undone', async () => {
    const server = await startAgentServer(runtime, { env });
    const { call, run, respond, settle, events, endpoint, providers, workdir, pid } = server;
    execFileSync('git', ['init', '-q', workdir], { env: providers.agentEnv });
    const settings = providers.readSettings(workdir);
    const steps = [
      step.shell('touch yes'),
      step.shell('touch yes'),
      step.write(join(workdir, 'note.txt'), 'hello\n'),
      step.shell(`touch ${workdir}/no`),
      step.say('Done.'),
    ];
    const first = await run([], { prompt: `${SLASH_COMMANDS[runtime]}\n${script(...steps)}` });
    expect(first.pending_request.payload).toMatchObject({
      category: 'command',
      command_display: 'touch yes',
    });
    expect(endpoint.requests.at(-1)!.prompt).toContain(SLASH_COMMANDS[runtime]);

    const sockets = socketsOf(workOf(pid));
    expect(sockets).toHaveLength(runtime === 'opencode' ? 1 : 0);
    for (const { port } of sockets) {
      expect((await fetch(`http://127.0.0.1:${port}/config`)).status).toBe(401);
    }

    const edit = await respond(first, 'approve_session');
    expect(edit.pending_request.payload).toMatchObject({
      category: 'file_change',
      file_changes: [{ path: 'note.txt' }],
      patch: expect.stringContaining('\n+hello\n'),
    });
    const last = await respond(edit);
    expect(last.pending_request.payload.command_display).toBe('touch <workdir>/no');
    const { task_id, pending_request_id: request_id } = last;
    await call('respond_agent_approval', {
      task_id,
      request_id,
      decision: 'deny',
      reason: 'Not that file.',
    });

    const done = await settle(task_id);
    expect(done).toMatchObject({
      status: 'succeeded',
      final_response: expect.stringMatching(/^(Done\.\s*)+$/),
    });
    expect(endpoint.requests.at(-1)!.prompt).toContain('Not that file.');
    const replies = endpoint.requests.length;
    expect(done.usage ?? undefined).toEqual(
      runtime === 'opencode'
        ? undefined
        : Object.fromEntries(
            Object.entries(USAGE_PER_REPLY).map(([key, each]) => [key, each * replies]),
          ),
    );
    const seen = await events(task_id);
    expect(seen.filter(({ event_type }) => event_type === 'command.started')).toHaveLength(3);
    expect(JSON.stringify([first, edit, last, done, seen])).not.toContain(workdir);

    expect(workOf(pid)).toEqual([]);
    expect(
      listeningSockets().filter((open) => sockets.some(({ inode }) => inode === open.inode)),
    ).toEqual([]);
    expect(providers.readSettings(workdir)).toEqual(settings);
    expect(readFileSync(join(workdir, 'note.txt'), 'utf8')).toBe('hello\n');
    expect((await call('get_agent_task_diff', { task_id })).files).toMatchObject([
      { path: 'note.txt', change: 'added' },
      { path: 'yes', change: 'added' },
    ]);
    await call('undo_agent_task', { task_id });
    expect(existsSync(join(workdir, 'note.txt'))).toBe(false);
  });
});
