import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bridgeSite, codexTask } from '../../support/bridge-site.js';
import { step } from '../../support/model-script.js';
import { startServer } from '../../support/start-server.js';

test.for(['', 'state.sqlite3', 'state.sqlite3-wal', 'bridge.lock'])(
  'a server refuses new work once state/%s is gone',
  async (name) => {
    const site = await bridgeSite();
    const { client } = await startServer(site.args, { env: site.env });
    // The folder goes in one step, since the server may be asking Codex for its version there.
    if (name === '') renameSync(site.stateDir, join(site.root, 'gone'));
    else rmSync(join(site.stateDir, name));
    const reply = await client.callTool({ name: 'submit_agent_task', arguments: codexTask() });
    expect(reply.content[0].text).toMatch(/STATE_UNUSABLE: .* was deleted.*restart/);
  },
);

test('a task keeps out a server with no Bridge, and one started after its state was deleted', async () => {
  const site = await bridgeSite();
  await site.startBridge();
  const id = await site.submit(step.stall('Working.'));
  const filesOnly = await startServer([site.root, '--write']);
  const { workdirs } = (await filesOnly.client.callTool({ name: 'list_workdirs', arguments: {} }))
    .structuredContent;
  const created = await filesOnly.client.callTool({
    name: 'create_text_file',
    arguments: { workdir: workdirs[0].alias, path: 'app/new.txt', content: '' },
  });
  expect(created.content[0].text).toContain(`WORKDIR_BUSY: task ${id} is changing`);

  // An agent that has not started yet cannot start without its state, and its task would end.
  await site.endpoint.request();
  // In one step, since the agent is still writing its session there.
  renameSync(site.stateDir, `${site.stateDir}-gone`);
  await site.startBridge();
  await expect(site.submit()).rejects.toThrow(`task ${id} is changing`);
});
