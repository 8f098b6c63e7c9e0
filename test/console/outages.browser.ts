import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bridgeSite } from '../support/bridge-site.js';
import { step } from '../support/model-endpoint.js';
import { scratch } from '../support/scratch.js';
import type { ServerProcess } from '../support/server-process.js';
import {
  expectUsable,
  field,
  markedEdges,
  region,
  untilIn,
  useChromium,
  WIDTHS,
} from './chromium.js';
import { startWatchedBridge } from './fixtures.js';

const { openConsole, openWithBridge } = useChromium();

const notice = (page: Page, text: string) => page.getByRole('alert').filter({ hasText: text });

const untilNoNotice = (page: Page) => page.locator('.notice:empty').waitFor({ state: 'attached' });

/** Returns the way to let it go on. */
function pause({ child }: ServerProcess) {
  const resume = () => void child.kill('SIGCONT');
  child.kill('SIGSTOP');
  onTestFinished(resume);
  return resume;
}

describe.each(WIDTHS)('at %i px', (width) => {
  test('a paused Bridge gets a notice, and a task whose Bridge was killed has stopped', async () => {
    const site = await bridgeSite();
    const bridge = await site.startBridge();
    const id = await site.submit(step.escalate('echo hi'));
    const { page, visit } = await openConsole(site.stateDir, width);
    await visit(`#task/${id}`);
    await untilIn(page, 'live.working.waiting.approval');
    const legend = page.getByRole('list', { name: 'Legend' });
    await legend.getByText('Current state').waitFor();

    const resume = pause(bridge);
    await region(page, 'Timeline').getByRole('listitem').last().scrollIntoViewIfNeeded();
    const silent = notice(page, 'The Bridge is not answering.');
    // Well short of the 30 seconds after which any call gives up.
    await silent.waitFor({ timeout: 20_000 });
    expect((await silent.boundingBox())?.y).toSatisfy((y: number) => y >= 0 && y < 100);
    expect(await page.locator('body').innerText()).not.toMatch(/idempotency|Current state/i);
    await expectUsable(page, 'paused');
    resume();
    await legend.getByText('Current state').waitFor();

    bridge.child.kill('SIGKILL');
    await notice(page, 'No Bridge is running').waitFor();
    await site.startBridge();
    await field(page, 'Status').getByText('interrupted').waitFor();
    await legend.getByText('Stopped here').waitFor();
    await untilNoNotice(page);
    await untilIn(page, 'live.working.waiting.approval');
    expect(await page.locator('body').innerText()).not.toMatch(/Current state|Pending approval/i);
    await expectUsable(page, 'stopped');

    await page.getByRole('link', { name: 'by a recovery actor' }).click();
    await untilIn(page, 'done');
    expect(await region(page, 'Path').innerText()).toContain('recording');
    await expectUsable(page, 'recovery');
  });

  test('a console that is paused or stopped says so, and does not blame the Bridge', async () => {
    const { bridge, page, server } = await openWithBridge(width);
    await bridge.complete('done', { prompt: 'Earlier work' });
    await page.getByText('Earlier work').waitFor();
    const resume = pause(server);
    await notice(page, 'The console is not answering.').waitFor();
    resume();
    await untilNoNotice(page);

    await server.stop();
    expect(await notice(page, 'The console has stopped').innerText()).not.toContain('Bridge');
    expect(await page.getByText('Earlier work').isVisible()).toBe(true);
    // A list that could not be filtered must not pass for one that was.
    await page.getByLabel('Status').selectOption('failed');
    await page.getByText('Waiting for an answer').waitFor();
    await expectUsable(page, 'no-console');
  });

  test('the page picks up a Bridge that starts later, and one that restarts', async () => {
    const root = scratch();
    const { page } = await openConsole(join(root, 'state'), width);
    await notice(page, 'No Bridge is running').waitFor();
    await expectUsable(page, 'no-bridge');

    const bridge = await startWatchedBridge(root);
    await bridge.run({ prompt: 'Tidy <u>up</u>' });
    await page.getByRole('link', { name: 'Tidy <u>up</u>' }).click();
    await untilIn(page, 'live.working.running');
    await bridge.stop();
    await notice(page, 'may be out of date').waitFor();
    await startWatchedBridge(root);
    await untilIn(page, 'done');
    await untilNoNotice(page);
    expect(await region(page, 'Error').innerText()).toContain('BRIDGE_SHUTDOWN');
    expect(await markedEdges(page, 'taken')).toContain('live>cleanup');
  });

  test('a hidden tab leaves the Bridge alone, and catches up when it is shown', async () => {
    const { bridge, page } = await openWithBridge(width);
    // Headless Chromium never hides a tab.
    const setHidden = (value: boolean) =>
      page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'))`);
    await page.clock.install();
    await page.getByText('None yet.').waitFor();
    await page.getByRole('option', { name: 'lib' }).waitFor({ state: 'attached' });
    await bridge.untilLeftAlone();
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
});
