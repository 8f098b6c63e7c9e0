import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Providers } from '../test/support/providers.js';

/** The least that a client of `codex app-server` must do to have one prompt answered. */
export const askCodex = (user: Providers, cwd: string, text: string) =>
  withAppServer(user, cwd, async ({ request, next }) => {
    const { thread } = await request('thread/start', {});
    await request('turn/start', { threadId: thread.id, input: [{ type: 'text', text }] });
    const { params } = await next(
      ({ method, params }) => method === 'item/completed' && params.item.type === 'agentMessage',
    );
    await next(({ method }) => method === 'turn/completed');
    return params.item.text as string;
  });

export const listCodexModels = (user: Providers) =>
  withAppServer(user, '/', async ({ request }) => {
    const { data } = await request('model/list', { limit: 64, includeHidden: true });
    return data.map(({ model }) => model) as string[];
  });

/** Starts Codex, greets it, lends it to `use`, and waits for its exit. */
async function withAppServer<Answer>(
  { runtimes, agentEnv: env }: Providers,
  cwd: string,
  use: (codex: ReturnType<typeof speakTo>) => Promise<Answer>,
) {
  const child = spawn(runtimes.codex.bin, ['app-server'], {
    cwd,
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  try {
    const codex = speakTo(child);
    const clientInfo = { name: 'serverfs-bench', version: '1' };
    await codex.request('initialize', { clientInfo, capabilities: { experimentalApi: true } });
    codex.send({ method: 'initialized' });
    return await use(codex);
  } finally {
    child.stdin.end();
    await exited;
  }
}

function speakTo({ stdin, stdout }) {
  const lines = createInterface({ input: stdout })[Symbol.asyncIterator]();
  const send = (message: object) => stdin.write(`${JSON.stringify(message)}\n`);
  let lastId = 0;

  /** Passes over the messages before the one that matches. */
  async function next(matches: (message) => boolean) {
    for (;;) {
      const { done, value } = await lines.next();
      assert.ok(!done, 'Codex ended early');
      const message = JSON.parse(value);
      if (matches(message)) return message;
    }
  }

  async function request(method: string, params: object) {
    const id = ++lastId;
    send({ id, method, params });
    const { result, error } = await next((message) => message.id === id && !message.method);
    assert.ifError(error);
    return result;
  }

  return { send, next, request };
}
