import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectBridge } from '../../bridge/socket/client.js';
import { SCOPES } from '../../contract/oauth.js';
import { mayUse, offeredScopes } from '../../mcp/scopes.js';
import { createToolTable } from '../../mcp/tool-table.js';
import { readServeSettings } from '../../settings/read-serve-settings.js';
import { memoryLog } from '../support/memory-log.js';
import { scratch } from '../support/scratch.js';
import { registeredClient, sendMcp } from './support/oauth-client.js';
import { startSite } from './support/site.js';

/** The consent page describes each scope. A tool that is added here must fit that description. */
const TOOLS_BY_SCOPES = {
  read: `list_changes list_workdirs list_directory find_files search_text read_text_file read_text_files stat_file
    download_binary_file view_image inspect_git`,
  write: `undo_change create_text_file edit_text_file edit_text_files delete_file create_directory
    delete_directory upload_binary_file move_path copy_file change_paths commit_changes checkout_git push_branch`,
  agents: `list_agent_runtimes list_agent_models submit_agent_task respond_agent_approval
    answer_agent_question send_agent_message list_agent_tasks get_agent_task_diff undo_agent_task
    apply_agent_task discard_agent_task`,
  commands: 'run_command',
  'agents,commands':
    'get_agent_task read_agent_task_events read_agent_task_result cancel_agent_task',
};

const scopesOf = (name: string) =>
  Object.entries(TOOLS_BY_SCOPES).find(([, names]) => names.split(/\s+/).includes(name))?.[0];

test('each tool needs the scope that the consent page gives for it', async () => {
  const flags = { dirs: [scratch()], write: true, binary: true, agents: 'codex', extras: true };
  const env = { SERVERFS_GIT_PUSH: 'true', SERVERFS_COMMAND_TEST: 'true' };
  const { server, hostedBridge } = readServeSettings(flags, env);
  const bridge = connectBridge({ ...hostedBridge!, timeoutMs: 0 });
  const tools = await createToolTable(server, bridge, memoryLog());
  expect(tools.map(({ name, scopes }) => [name, scopes.join()])).toEqual(
    tools.map(({ name }) => [name, scopesOf(name)]),
  );
});

test('a server with commands and no agents does not offer to grant agents', async () => {
  const flags = { dirs: [scratch()], write: true, extras: true };
  const { server, hostedBridge } = readServeSettings(flags, { SERVERFS_COMMAND_TEST: 'true' });
  const bridge = connectBridge({ ...hostedBridge!, timeoutMs: 0 });
  const tools = await createToolTable(server, bridge, memoryLog());
  expect(offeredScopes(server, tools)).toEqual(['read', 'write', 'commands']);
  expect(tools.find(({ name }) => name === 'undo_agent_task')?.scopes).toEqual(['commands']);
});

test('a tool that names no scope is closed to every token', () => {
  expect(mayUse({ scopes: SCOPES } as never, {})).toBe(false);
});

test('a token gets only its own tools, the audit names its client, and the key gets all', async () => {
  const site = await startSite({ flags: ['--write', '--agents', 'codex', '--extras'] });
  const client = await registeredClient(site);
  const listedFor = async (token: string) =>
    (await sendMcp(site, token)).result.tools.map(({ name }) => name);
  const key = readFileSync(join(site.stateDir, 'http-api-key'), 'utf8').trim();
  const all: string[] = await listedFor(key);
  expect(all).toEqual(expect.arrayContaining(['stat_file', 'delete_file', 'undo_agent_task']));

  const tokens: Record<string, string> = {};
  for (const scope of ['read', 'write', 'agents']) {
    const token = (await client.logIn([scope])).access_token;
    const own = all.filter((name) => scopesOf(name)!.includes(scope));
    expect(await listedFor(token)).toEqual(own);
    for (const name of all.filter((each) => !own.includes(each))) {
      expect((await sendMcp(site, token, 'tools/call', { name })).status, name).toBe(403);
    }
    const resource = await sendMcp(site, token, 'resources/read', { uri: 'serverfs://app/a.txt' });
    expect(resource.status).toBe(scope === 'read' ? 200 : 403);
    tokens[scope] = token;
  }

  // A check runs one of the owner's commands.
  const checked = { name: 'submit_agent_task', arguments: { check: 'test' } };
  expect(JSON.stringify(await sendMcp(site, tokens.agents, 'tools/call', checked))).toContain(
    'scope commands',
  );

  const create = {
    name: 'create_text_file',
    arguments: { workdir: 'app', path: 'b', content: '' },
  };
  expect((await sendMcp(site, tokens.read, 'tools/call', create)).challenge).toMatch(
    /scope="read write", error="insufficient_scope"/,
  );
  // A batch passes the 403's check, which reads one request, and is refused by the handlers.
  const inBatch = async (token: string, method: string, params: object) => {
    const response = await site.fetch(`${site.origin}/mcp`, {
      method: 'POST',
      headers: {
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        authorization: `Bearer ${token}`,
      },
      body: JSON.stringify([{ jsonrpc: '2.0', id: 1, method, params }]),
    });
    return response.text();
  };
  expect(await inBatch(tokens.read!, 'tools/call', create)).toContain('INSUFFICIENT_SCOPE');
  expect(await inBatch(tokens.write!, 'resources/read', { uri: 'serverfs://app/a.txt' })).toContain(
    'INSUFFICIENT_SCOPE',
  );
  expect(existsSync(join(site.workdir, 'b'))).toBe(false);

  await sendMcp(site, tokens.write, 'tools/call', create);
  const named = { client_id: client.id, client_name: 'Test app' };
  await site.server.waitForLog('tool_call', { ...named, tool: create.name, success: true });
  await site.server.waitForLog('tool_call', { ...named, error_code: 'INSUFFICIENT_SCOPE' });
  await site.server.waitForLog('resource_read', { ...named, success: true });
});

test('a read-only server offers only reading, under either spelling of its address', async () => {
  const site = await startSite({ flags: [] });
  const { headers } = await site.fetch(`${site.origin}/mcp/`, { method: 'POST' });
  const [, address] = /resource_metadata="(.+?)"/.exec(headers.get('www-authenticate')!)!;
  const resource = `${site.origin}/mcp/`;
  expect(await (await site.fetch(address!)).json()).toMatchObject({
    resource,
    scopes_supported: ['read'],
  });

  const client = await registeredClient(site);
  const code = await client.getCode(['read', 'write'], { resource, scope: 'openid read write' });
  const { access_token, scope } = await client.exchange(code, { resource });
  expect(scope).toBe('read');
  const { result } = await sendMcp(site, access_token, 'tools/call', { name: 'delete_file' });
  expect(result.content[0].text).toMatch(/INSUFFICIENT_SCOPE.*settings do not offer it/);
  expect((await site.fetch('https://other.test/oauth/keys')).status).toBe(421);
  expect(site.server.lines.filter((line) => !line.startsWith('{'))).toEqual([]);
});
