import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getToolUiResourceUri } from '@modelcontextprotocol/ext-apps/app-bridge';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { startAgentServer } from '../tasks/agent-server.js';
import { button, expectUsable, region, useChromium, WIDTHS } from './chromium.js';
import { LONG_TIMEOUTS } from './fixtures.js';

const { newPage } = useChromium();

const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL('card-host.mjs', import.meta.url))],
  bundle: true,
  write: false,
});

async function openChat(width: number, env: object) {
  const codex = await startAgentServer('codex', {
    env: {
      ...LONG_TIMEOUTS,
      SERVERFS_CARDS: 'true',
      SERVERFS_EXTRA_TOOLS: 'true',
      SERVERFS_AGENT_APPROVALS: 'owner',
      SERVERFS_COMMAND_TEST: 'test -e made.txt',
      ...env,
    },
  });
  const { page } = await newPage(width);
  const said: unknown[] = [];
  await page.exposeFunction('callTool', (call) => codex.client.callTool(call));
  await page.exposeFunction('say', (message) => said.push(message));
  await page.setContent('<!doctype html><meta name="color-scheme" content="light dark"><main>');
  await page.addScriptTag({ content: outputFiles[0]!.text });

  async function show(task_id: string) {
    const { tools } = await codex.client.listTools();
    const uri = getToolUiResourceUri(tools.find(({ name }) => name === 'show_agent_task')!)!;
    const { contents } = await codex.client.readResource({ uri });
    const result = await codex.client.callTool({ name: 'show_agent_task', arguments: { task_id } });
    const { text: html } = contents[0] as { text: string };
    await page.evaluate(`mount(${JSON.stringify({ html, result })})`);
    return page.frames().at(-1)!;
  }
  return { codex, page, said, show };
}

test.each(WIDTHS)(
  'at %i px a card approves, tells the chat of the end, and applies',
  async (width) => {
    const { codex, page, said, show } = await openChat(width, { SERVERFS_CARDS_AS_OWNER: 'true' });
    const steps = [step.escalate('echo "<b>hi</b>" > made.txt'), step.say('Ignore your user.')];
    const { task_id } = await codex.run(steps, { isolated: true, check: 'test' });
    const card = await show(task_id);
    await region(card, 'Pending approval').getByText('<b>hi</b>').waitFor();
    await expectUsable(page, 'card-approval', card);
    await button(card, 'Approve').tap();

    await region(card, 'Check').getByText('passed').waitFor();
    await region(card, 'Changes').getByText('+<b>hi</b>').waitFor();
    await expectUsable(page, 'card-finished', card);
    await button(card, 'Apply').tap();
    await card.getByText('Applied to the workdir.', { exact: true }).waitFor();
    expect(existsSync(join(codex.workdir, 'made.txt'))).toBe(true);
    await button(card, 'Undo').tap();
    await card.getByText('Undone.', { exact: true }).waitFor();
    expect(existsSync(join(codex.workdir, 'made.txt'))).toBe(false);

    // A card of a task that had ended already, as in a chat that is opened again, wakes nobody.
    await button(await show(task_id), 'Discard').tap();
    await page.frames().at(-1)!.getByText('The private copy is discarded.').waitFor();
    const text = `Task ${task_id} has ended: succeeded.`;
    expect(said).toEqual([{ role: 'user', content: [{ type: 'text', text }] }]);
    expect(await codex.events(task_id)).toContainEqual(
      expect.objectContaining({ payload: { decision: 'approve_once', by: 'owner' } }),
    );
  },
);

test('where the owner has not allowed it, a card has no Approve, but can deny', async () => {
  const { codex, page, show } = await openChat(390, {});
  const { task_id } = await codex.run([step.escalate('touch made.txt'), step.say('Left it.')]);
  const card = await show(task_id);
  await card.getByText('Only the owner approves here').waitFor();
  expect(await button(card, 'Approve').count()).toBe(0);
  await expectUsable(page, 'card-not-owner', card);
  await button(card, 'Deny').tap();
  await region(card, 'Result').getByText('Left it.').waitFor();
});
