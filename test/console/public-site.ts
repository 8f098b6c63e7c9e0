import { onTestFinished } from 'vitest';
import { startProxiedSite } from '../oauth/support/proxy.js';
import { connectOverHttp, HTTP_KEY, toolCaller } from '../support/mcp-client.js';
import { type Step, script, startModelEndpoint } from '../support/model-endpoint.js';
import { createProviders } from '../support/providers.js';
import { scratch } from '../support/scratch.js';
import { LONG_TIMEOUTS } from './fixtures.js';

/** A server behind nginx on which only the owner approves, with the real Codex and a chat that has the key. */
export async function startPublicSite(env = {}, flags: string[] = []) {
  const endpoint = await startModelEndpoint();
  onTestFinished(() => endpoint.close());
  const site = await startProxiedSite(['--write', '--extras', '--agents', 'codex', ...flags], {
    ...createProviders(scratch(), endpoint).env,
    ...LONG_TIMEOUTS,
    SERVERFS_AGENT_APPROVALS: 'owner',
    SERVERFS_HTTP_API_KEY: HTTP_KEY,
    ...env,
  });
  const client = await connectOverHttp(`http://127.0.0.1:${site.port}/mcp`, HTTP_KEY);
  onTestFinished(() => client.close());
  const chat = toolCaller(client);

  async function settle(task_id: string) {
    for (;;) {
      const view = await chat.call('get_agent_task', { task_id, wait_seconds: 45 });
      if (view.completed_at || view.pending_request) return view;
    }
  }
  async function run(steps: Step[], more = {}) {
    const prompt = `Add a greeting\n${script(...steps)}`;
    const submission = { runtime: 'codex', workdir: 'app', prompt, ...more };
    return settle((await chat.call('submit_agent_task', submission)).task_id);
  }
  return Object.assign(site, { chat, settle, run });
}
