import { describe, expect, test } from 'vitest';
import type { Question } from '../../contract/requests.js';
import { APPROVAL, CAPABILITIES } from '../support/puppet-runtime.js';
import { failure, KEPT, ROUTES, startBridgeFor } from './bridge-fixture.js';

const question = (more: Partial<Question> = {}): Question => ({
  question_id: 'q0',
  prompt: 'Which?',
  options: ['a', 'b'].map((id) => ({ option_id: id, label: id })),
  multi_select: false,
  allow_free_text: false,
  ...more,
});

describe.each(ROUTES)('%s', (route) => {
  async function start(options?: Parameters<typeof startBridgeFor>[1]) {
    const fixture = await startBridgeFor(route, options);
    const task = await fixture.run();
    const task_id = task.id;
    return {
      ...fixture,
      ...task,
      pending: async () => (await fixture.get(task_id, 45)).pending_request!,
      respond: (request_id: string, decision: string, more = {}) =>
        fixture.bridge.call('task.approval.respond', {
          task_id,
          request_id,
          decision: decision as never,
          ...more,
        }),
      answer: (request_id: string, answers) =>
        fixture.bridge.call('task.question.answer', { task_id, request_id, answers }),
    };
  }

  test('simultaneous requests queue, and each gets its own answer once', async () => {
    const { id, host, pending, respond, answer, get, eventTypes } = await start();
    const replies = [
      host.approve(APPROVAL, KEPT),
      host.ask([question()], KEPT),
      host.approve(APPROVAL, KEPT),
    ];

    const first = await pending();
    expect(first).toMatchObject({
      kind: 'approval',
      status: 'pending',
      payload: APPROVAL,
      resolution: null,
    });
    expect(await respond(first.request_id, 'approve_once')).toMatchObject({ resolved: true });
    await expect(respond(first.request_id, 'deny')).rejects.toMatchObject(
      failure('REQUEST_ALREADY_RESOLVED'),
    );
    const second = await pending();
    expect(await get(id)).toMatchObject({ status: 'waiting_for_question' });
    await answer(second.request_id, [{ question_id: 'q0', selected_option_ids: ['b'] }]);
    await respond((await pending()).request_id, 'deny');

    expect(await Promise.all(replies)).toMatchObject([
      { decision: 'approve_once' },
      [{ question_id: 'q0', selected_option_ids: ['b'] }],
      { decision: 'deny' },
    ]);
    expect((await eventTypes(id)).slice(1).join(' ')).toBe(
      'approval.requested approval.resolved question.requested question.answered approval.requested approval.resolved',
    );
  });

  test('a decision must be one that is offered, and grants no more than was requested', async () => {
    const { host, pending, respond, answer } = await start();
    const requested_permissions = ['net', 'fs'].map((id) => ({
      permission_id: id,
      kind: id,
      details: {},
    }));
    const replies = [1, 2].map(() => host.approve({ ...APPROVAL, requested_permissions }, KEPT));
    const { request_id } = await pending();

    await expect(respond('req_0', 'deny')).rejects.toMatchObject(failure('REQUEST_NOT_FOUND'));
    for (const decision of ['approve_session', 'yes']) {
      await expect(respond(request_id, decision)).rejects.toMatchObject(
        failure('INVALID_APPROVAL_DECISION'),
      );
    }
    await expect(answer(request_id, [{ question_id: 'q0', text: 'x' }])).rejects.toMatchObject(
      failure('INVALID_QUESTION_ANSWER'),
    );
    const grant = (granted_permission_ids) =>
      respond(request_id, 'approve_once', { granted_permission_ids });
    await expect(grant(['root'])).rejects.toMatchObject(failure('PERMISSION_OUTSIDE_POLICY'));
    await expect(grant(null)).rejects.toMatchObject(failure('INVALID_REQUEST'));

    await grant(['fs']);
    await respond((await pending()).request_id, 'approve_once');
    expect(await Promise.all(replies)).toMatchObject([
      { granted_permission_ids: ['fs'] },
      { granted_permission_ids: ['net', 'fs'] },
    ]);
  });

  test('each question needs exactly one answer, of a kind that it allows', async () => {
    const { host, pending, respond, answer } = await start();
    void host.ask(
      [question(), question({ question_id: 'q1', multi_select: true, allow_free_text: true })],
      KEPT,
    );
    const { request_id } = await pending();
    const good = { question_id: 'q0', selected_option_ids: ['a'] };
    const other = { question_id: 'q1', selected_option_ids: ['a', 'b'], text: 'and c' };
    const wrong = [
      [good],
      [good, good, other],
      [good, other, { question_id: 'q9', text: 'x' }],
      [{ question_id: 'q0' }, other],
      [{ ...good, selected_option_ids: ['z'] }, other],
      [{ ...good, selected_option_ids: ['a', 'b'] }, other],
      [{ ...good, text: 'x' }, other],
      [{ ...good, note: 'x' }, other],
      [good, { ...other, selected_option_ids: ['a', 'a'] }],
      [good, { question_id: 'q1', text: ' ' }],
    ];
    for (const answers of wrong) {
      await expect(answer(request_id, answers)).rejects.toMatchObject(
        failure('INVALID_QUESTION_ANSWER'),
      );
    }
    await expect(
      answer(request_id, [good, { ...other, text: 'x'.repeat(70_000) }]),
    ).rejects.toMatchObject(failure('AGENT_INTERACTION_TOO_LARGE'));
    await expect(respond(request_id, 'deny')).rejects.toMatchObject(
      failure('INVALID_APPROVAL_DECISION'),
    );
    expect(await answer(request_id, [other, good])).toMatchObject({ resolved: true });
  });

  test('an option that is a host path is masked for the user, and whole for the provider', async () => {
    const { host, pending, answer, root } = await start();
    const option_id = `${root}/app/a.ts`;
    const reply = host.ask([question({ options: [{ option_id, label: option_id }] })], KEPT);
    const { request_id, payload } = await pending();
    expect(JSON.stringify(payload)).not.toContain(root);
    await answer(request_id, [{ question_id: 'q0', selected_option_ids: ['<workdir>/a.ts'] }]);
    expect(await reply).toMatchObject([{ selected_option_ids: [option_id] }]);
  });

  test('a withdrawn request goes stale, and the task runs on', async () => {
    const { id, host, pending, respond, get, eventTypes } = await start();
    const withdrawal = new AbortController();
    const reply = host.approve(APPROVAL, withdrawal.signal);
    const { request_id } = await pending();
    withdrawal.abort();
    expect(await reply).toBeUndefined();
    expect(await get(id)).toMatchObject({ status: 'running', pending_request_id: null });
    expect(await eventTypes(id)).toContain('interaction.stale');
    await expect(respond(request_id, 'approve_once')).rejects.toMatchObject(
      failure('REQUEST_STALE'),
    );
  });

  test("a request cannot be answered through another task's id", async () => {
    const { host, pending, run, bridge } = await start();
    void host.approve(APPROVAL, KEPT);
    const { request_id } = await pending();
    const other = await run({ workdir: 'lib' });
    await expect(
      bridge.call('task.approval.respond', {
        task_id: other.id,
        request_id,
        decision: 'approve_once',
      }),
    ).rejects.toMatchObject(failure('REQUEST_STALE'));
  });

  test('cancel_task reaches the provider, cancels the task and refuses what was queued', async () => {
    const { id, host, pending, respond, get, isFree } = await start();
    const replies = [host.approve(APPROVAL, KEPT), host.approve(APPROVAL, KEPT)];
    await respond((await pending()).request_id, 'cancel_task');
    expect(await Promise.all(replies)).toMatchObject([{ decision: 'cancel_task' }, undefined]);
    expect(await get(id, 45)).toMatchObject({ status: 'cancelled' });
    expect(isFree('app')).toBe(true);
  });

  test('a request that nobody answers interrupts the task', async () => {
    const { id, host, get, events, store } = await start({
      limits: { interaction_timeout_seconds: 0.01 },
    });
    expect(await host.approve(APPROVAL, KEPT)).toBeUndefined();
    expect(await get(id, 45)).toMatchObject({
      status: 'interrupted',
      error_code: 'AGENT_INTERACTION_TIMED_OUT',
    });
    const expired = (await events(id)).at(-2)!;
    expect(expired).toMatchObject({
      event_type: 'interaction.expired',
      payload: { kind: 'approval' },
    });
    expect(store.requests.find(String(expired.payload.request_id))).toMatchObject({
      status: 'stale',
    });
  });

  test('a huge tool input is cut and marked, but a command too long to show is refused', async () => {
    const { id, host, pending, eventTypes } = await start();
    expect(
      await host.approve({ ...APPROVAL, command_display: 'x'.repeat(70_000) }, KEPT),
    ).toBeUndefined();
    expect(await eventTypes(id)).toContain('interaction.refused');

    const command_display = 'y'.repeat(40_000);
    void host.approve(
      { ...APPROVAL, command_display, tool_input: { content: 'z'.repeat(1_000_000) } },
      KEPT,
    );
    const { payload } = await pending();
    expect(payload).toMatchObject({ command_display, truncated: true });
    expect(JSON.stringify(payload).length).toBeLessThanOrEqual(65_536);
  });

  test('a message reaches a working agent only, and its text is not stored', async () => {
    const { id, puppet, bridge, get, events } = await start();
    const send = (task_id: string, message = 'Use tabs.') =>
      bridge.call('task.message.send', { task_id, message });
    expect(await send(id)).toEqual({ task_id: id, accepted: true, correlation_id: null });
    expect(puppet.messages).toEqual(['Use tabs.']);
    expect((await events(id)).at(-1)).toMatchObject({
      event_type: 'user.message',
      payload: { bytes: 9 },
    });

    await expect(send(id, 'x'.repeat(65_537))).rejects.toMatchObject(
      failure('AGENT_MESSAGE_TOO_LARGE'),
    );
    puppet.finish('ok');
    await get(id, 45);
    await expect(send(id)).rejects.toMatchObject(failure('AGENT_TASK_TERMINAL'));

    const deaf = await start({ runtime: { capabilities: { ...CAPABILITIES, live_steer: false } } });
    await expect(
      deaf.bridge.call('task.message.send', { task_id: deaf.id, message: 'hi' }),
    ).rejects.toMatchObject(failure('AGENT_PROVIDER_ERROR'));
  });
});
