import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PASSWORD, registeredClient, sendMcp } from '../oauth/support/oauth-client.js';
import { HTTP_KEY } from '../support/mcp-client.js';
import { step } from '../support/model-endpoint.js';
import { startPublicSite } from './public-site.js';

type Site = Awaited<ReturnType<typeof startPublicSite>>;

const approving = ({ task_id, pending_request_id: request_id, updated_at: seen }) => ({
  method: 'task.approval.respond',
  params: { task_id, request_id, decision: 'approve_once' },
  seen,
});

const post = ({ fetch, origin }: Site, path: string, body: object, headers = {}) =>
  fetch(`${origin}/console/${path}`, {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { origin, ...headers },
  });

async function logIn(site: Site) {
  const { headers } = await post(site, 'login', { password: PASSWORD });
  const cookie = headers.getSetCookie().map((line) => line.split(';')[0]);
  return { cookie: cookie.join('; ') };
}

test("a stranger, a chat's token or key and another site's form approve nothing", async () => {
  const site = await startPublicSite({ SERVERFS_CARDS_AS_OWNER: 'true' }, ['--cards']);
  const task = await site.run([step.escalate('touch made')]);
  const { task_id } = task;
  const { access_token: token } = await (await registeredClient(site)).logIn(['read', 'agents']);
  const owner = await logIn(site);
  const status = async (headers: object) =>
    (await post(site, 'press', approving(task), headers)).status;

  expect((await post(site, 'login', { password: 'not the password' })).status).toBe(403);
  expect(await status({})).toBe(401);
  for (const secret of [token, HTTP_KEY]) {
    const cookie = owner.cookie.replaceAll(/=[^;]*/g, `=${secret}`);
    const headers = { authorization: `Bearer ${secret}`, cookie };
    expect(await status(headers)).toBe(401);
    const list = await site.fetch(`${site.origin}/console/bridge/task.list`, { headers });
    expect(list.status).toBe(401);
  }
  for (const origin of ['https://app.test', 'null', ''])
    expect(await status({ ...owner, origin })).toBe(403);
  const asLink = `${site.origin}/console/bridge/task.approval.respond`;
  expect((await site.fetch(asLink, { headers: owner })).status).toBe(403);

  // Nor does an OAuth client's card, even where the owner's own connection may.
  const call = async (name: string, args: object) =>
    (await sendMcp(site, token, 'tools/call', { name, arguments: args })).result;
  const { _meta: meta } = await call('show_agent_task', { task_id });
  const { key, ...pass } = meta['serverfs/card'];
  expect(pass).toMatchObject({ is_owner: false, console_url: `${site.origin}/console/` });
  const onCard = { ...approving(task), task_id, key };
  expect((await call('press_task_card', onCard)).content[0].text).toContain(
    `OWNER_APPROVAL_REQUIRED: Only the owner can approve. Ask the person to open ${site.origin}/console/#task/${task_id}`,
  );
  expect((await site.chat.fail('press_task_card', onCard)).code).toBe('INVALID_REQUEST');

  const { id } = (await site.listed()).find(({ name }) => name === 'Console');
  await site.clients('revoke', id);
  expect(await status(owner)).toBe(401);
  expect((await site.settle(task_id)).pending_request_id).toBe(task.pending_request_id);
  expect(await status(await logIn(site))).toBe(200);
});

test('a press counts once, and only for what was shown', async () => {
  const site = await startPublicSite();
  const owner = await logIn(site);
  const press = async (body: object) => {
    const { status, headers } = await post(site, 'press', body, owner);
    return headers.get('error-code') ?? status;
  };
  const twice = async (body: object) => new Set(await Promise.all([press(body), press(body)]));
  const steps = [step.escalate('touch first'), step.escalate('touch second')];
  const first = await site.run(steps, { isolated: true });
  const { task_id } = first;

  expect(await twice(approving(first))).toEqual(new Set([200, 'REQUEST_ALREADY_RESOLVED']));
  const second = await site.settle(task_id);
  expect(second.pending_request.payload.command_display).toContain('touch second');
  expect(await press(approving(first))).toBe('REQUEST_ALREADY_RESOLVED');
  await site.chat.call('cancel_agent_task', { task_id });
  expect(await press(approving(second))).toBe('REQUEST_STALE');

  const onWork = async (method: string) => ({
    method,
    params: { task_id },
    seen: (await site.settle(task_id)).updated_at,
  });
  const files = () => ['first', 'second'].filter((name) => existsSync(join(site.workdir, name)));
  const apply = await onWork('task.apply');
  expect(await twice(apply)).toEqual(new Set([200, 'REQUEST_STALE']));
  expect(files()).toEqual(['first']);
  expect(await press(await onWork('task.undo'))).toBe(200);
  expect(await press(apply)).toBe('REQUEST_STALE');
  expect(files()).toEqual([]);

  const { events: forChat } = await site.chat.call('read_agent_task_events', { task_id });
  expect(forChat.at(-1).event_type).toBe('task.cancelled');
  const query = new URLSearchParams({ params: JSON.stringify({ task_id, with_work: true }) });
  const address = `${site.origin}/console/bridge/task.events?${query.toString()}`;
  const { events } = JSON.parse(await (await site.fetch(address, { headers: owner })).text());
  expect(events.filter(({ event_type }) => /resolved|^work/.test(event_type))).toMatchObject([
    { payload: { decision: 'approve_once', by: 'owner' } },
    { event_type: 'work.applied' },
    { event_type: 'work.undone' },
  ]);
});

test('Apply is refused if a task or the chat has worked in the copy since it was shown', async () => {
  const site = await startPublicSite();
  const owner = await logIn(site);
  const shown = await site.run([step.say('Done.')], { isolated: true });
  const { task_id } = shown;
  async function apply({ updated_at: seen }) {
    const press = { method: 'task.apply', params: { task_id }, seen };
    const { status, headers } = await post(site, 'press', press, owner);
    return headers.get('error-code') ?? status;
  }

  await site.run([step.say('Done too.')], { in_copy_of: task_id });
  expect(await apply(shown)).toBe('REQUEST_STALE');
  const shownAgain = await site.settle(task_id);
  const file = { workdir: 'app', path: 'unseen', content: 'a', task_id };
  await site.chat.call('create_text_file', file);
  expect(await apply(shownAgain)).toBe('REQUEST_STALE');
  expect(existsSync(join(site.workdir, 'unseen'))).toBe(false);
  expect(await apply(await site.settle(task_id))).toBe(200);
});

test('a program in the sandbox reaches the port, but no key, socket or login', async () => {
  const site = await startPublicSite({ SERVERFS_COMMAND_TRY: 'node try.mjs' });
  const task = await site.run([step.escalate('touch made')], { isolated: true });
  await logIn(site);
  const given = {
    stateDir: site.stateDir,
    port: site.port,
    origin: site.origin,
    press: approving(task),
  };
  writeFileSync(
    join(site.workdir, 'try.mjs'),
    `import { existsSync } from 'node:fs';
    const { stateDir, port, origin, press } = ${JSON.stringify(given)};
    const seen = ['owner.key', 'bridge.sock', 'oauth'].filter((name) => existsSync(stateDir + '/' + name));
    const send = async (path, headers) =>
      (await fetch('http://127.0.0.1:' + port + path, { method: 'POST', headers, body: JSON.stringify(press) })).status;
    const keys = Object.keys(process.env).filter((name) => name.endsWith('_KEY'));
    console.log(JSON.stringify([seen, keys, await send('/console/press', { origin }), await send('/mcp')]));`,
  );
  const run = await site.chat.call('run_command', {
    workdir: 'app',
    name: 'try',
    wait_seconds: 45,
  });
  expect(JSON.parse(run.output)).toEqual([[], [], 401, 401]);
  expect((await site.settle(task.task_id)).status).toBe('waiting_for_approval');
});
