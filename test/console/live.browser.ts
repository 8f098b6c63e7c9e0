import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { scratch } from '../support/scratch.js';
import { startAgentServer } from '../tasks/agent-server.js';
import { markedEdges, region, untilIn, useChromium } from './chromium.js';
import { startWatchedBridge } from './fixtures.js';

const openConsole = useChromium();

const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script><b>bold</b>';

test('a real Codex task is seen to go from running through an approval to succeeded', async () => {
  const codex = await startAgentServer('codex');
  const page = await openConsole(codex.stateDir);
  const [first, last] = [codex.endpoint.gate(), codex.endpoint.gate()];
  const { task_id } = await codex.submit(
    [first.step, step.note(MARKUP), step.escalate('echo "<i>hi</i>"'), last.step, step.say(MARKUP)],
    { model: 'scripted-model' },
  );
  const status = (name: string) => page.locator(`#panel [data-status=${name}]`).waitFor();

  await page
    .locator('#actors')
    .getByRole('link', { name: task_id.slice(0, 12) })
    .click();
  await untilIn(page, 'live.working.running');
  await status('running');
  expect(await page.locator('#panel').innerText()).toContain('scripted-model');

  first.release();
  await untilIn(page, 'live.working.waiting.approval');
  await status('waiting_for_approval');
  expect(await region(page, 'Pending approval').innerText()).toContain('<i>hi</i>');
  await region(page, 'Timeline').getByText(MARKUP).waitFor();

  const finished = codex.respond(await codex.settle(task_id));
  await untilIn(page, 'live.working.running');
  await region(page, 'Pending approval').waitFor({ state: 'detached' });
  last.release();
  await finished;
  await untilIn(page, 'done');
  await status('succeeded');

  expect(await region(page, 'Result').locator('pre').innerText()).toBe(MARKUP);
  expect(await page.locator('body').locator('img, script, b, i').count()).toBe(0);
  expect(await page.title()).toBe('ServerFS console');

  // The path is stored, so a page that saw none of this shows it too.
  await page.reload();
  await untilIn(page, 'done');
  expect(await markedEdges(page, 'taken')).toEqual(
    new Set([
      'live.starting.snapshotting>live.starting.launching',
      'live.starting.launching>live.working',
      'live.working.running>live.working.advising',
      'live.working.advising>live.working.waiting.approval',
      'live.working.waiting>live.working.running',
      'live.working>cleanup',
      'cleanup.closing>cleanup.killing',
      'cleanup.killing>cleanup.snapshotting',
      'cleanup.snapshotting>done',
    ]),
  );
  expect(await region(page, 'Timeline').locator('code').allInnerTexts()).toEqual(
    (await codex.events(task_id)).map(({ event_type }) => event_type),
  );
});

test('a real discovery is in the tree, with the path that it took', async () => {
  const codex = await startAgentServer('codex');
  const page = await openConsole(codex.stateDir);
  await codex.call('list_agent_models', { runtime: 'codex' });
  await page.locator('#actors').getByRole('link', { name: 'discovery' }).click();
  await untilIn(page, 'done');
  expect(await region(page, 'Path').getByRole('listitem').allInnerTexts()).toEqual([
    'connecting',
    'listing',
    'disconnecting',
    'killing',
    'done',
  ]);
});

test('a discovery is seen to move, and an ending that two edges explain is marked as such', async () => {
  const root = scratch();
  const steps = new EventEmitter();
  const session = {
    connect: () => once(steps, 'connected').then(() => {}),
    list: () => once(steps, 'listed').then(() => ({ models: [], truncated: false })),
    disconnect: async () => {},
  };
  const { bridge } = await startWatchedBridge(root, {
    discovery: {
      scope: 'runtime_catalog',
      source: 'puppet',
      timeoutMs: 90_000,
      open: () => session,
    },
  });
  const page = await openConsole(join(root, 'state'));
  const listed = bridge.call('runtime.models', { runtime: 'codex' });

  await page.locator('#actors').getByRole('link', { name: 'discovery' }).click();
  await untilIn(page, 'live.connecting');
  steps.emit('connected');
  await untilIn(page, 'live.listing');
  steps.emit('listed');
  await listed;
  await untilIn(page, 'done');
  expect(await markedEdges(page, 'possible')).toEqual(
    new Set(['live.listing>cleanup', 'live>cleanup']),
  );
});

test('the page picks up a Bridge that starts later, and one that restarts', async () => {
  const root = scratch();
  const page = await openConsole(join(root, 'state'));
  await page.getByText('No Bridge is running').waitFor();

  const bridge = await startWatchedBridge(root);
  await page.locator('#actors').getByRole('link', { name: 'supervisor' }).click();
  await untilIn(page, 'serving');
  const { host } = await bridge.run({ prompt: 'Tidy <u>up</u>' });
  await page.getByRole('link', { name: 'Tidy <u>up</u>' }).click();
  await untilIn(page, 'live.working.running');
  await page.getByText('Ways out').press('Enter');
  await bridge.untilWatched();
  host.event('agent.message', { text: 'News that changes no state.' });
  await region(page, 'Timeline').getByText('News that changes no state.').waitFor();
  await page.getByText('Last heard').waitFor();
  expect(await page.locator('details[open] > summary:focus').innerText()).toBe('Ways out');

  await bridge.stop();
  await page.getByText('may be out of date').waitFor();
  await startWatchedBridge(root);
  await page.getByText('may be out of date').waitFor({ state: 'detached' });
  expect(await region(page, 'Error').innerText()).toContain('BRIDGE_SHUTDOWN');
  expect(await markedEdges(page, 'taken')).toContain('live>cleanup');
});

test('a hidden tab leaves the Bridge alone, and catches up when it is shown', async () => {
  const root = scratch();
  const bridge = await startWatchedBridge(root);
  const page = await openConsole(join(root, 'state'));
  // Headless Chromium never hides a tab.
  const setHidden = (value: boolean) =>
    page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'))`);
  await page.clock.install();
  await bridge.untilWatched();

  await setHidden(true);
  await bridge.untilLeftAlone();
  const asked = bridge.calls.length;
  await page.clock.runFor('05:00');
  await bridge.complete('done', { prompt: 'Unseen work' });
  expect(bridge.calls).toHaveLength(asked);

  await setHidden(false);
  await page.getByRole('link', { name: 'Unseen work' }).waitFor();
});

test('older tasks come on request, and an unknown one is named', async () => {
  const root = scratch();
  const bridge = await startWatchedBridge(root);
  for (let number = 0; number <= 30; number += 1) await bridge.complete('done');
  const page = await openConsole(join(root, 'state'));
  await page.getByRole('button', { name: 'Show older tasks' }).click();
  await page.locator('#tasks a').nth(30).waitFor();

  await page.goto(`${page.url()}#task/agt_0`);
  expect(await page.locator('#panel .hint').innerText()).toContain('No task has that id');
  expect(await page.locator('#tasks a').count()).toBe(31);
});
