import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { CHART_NAMES } from '../../console/charts/charts.js';
import { KEPT } from '../actors/bridge-fixture.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { scratch } from '../support/scratch.js';
import {
  button,
  expectUsable,
  markedEdges,
  region,
  untilIn,
  useChromium,
  WIDTHS,
} from './chromium.js';

const { openConsole, openWithBridge } = useChromium();

const boxOf = async (page: Page, selector: string) =>
  (await page.locator(selector).first().boundingBox())!;

async function isInViewport(page: Page, selector: string) {
  const [own, view] = [await boxOf(page, selector), await boxOf(page, '.viewport')];
  const fitsAcross = own.x >= view.x && own.x + own.width <= view.x + view.width;
  return fitsAcross && own.y >= view.y && own.y + own.height <= view.y + view.height;
}

const smallestLabel = (page: Page) =>
  page.evaluate<number>(`Math.min(...[...document.querySelectorAll('.chart text')]
    .filter((text) => getComputedStyle(text).display !== 'none')
    .map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().d))`);

test.each([390, 768, 1024, 1280])(
  "at %i px, a task's chart is readable, follows the state, and can be moved and seen whole",
  async (width) => {
    const { bridge, page, visit } = await openWithBridge(width);
    const { id, host, puppet } = await bridge.run({ prompt: 'Fix the flaky date test' });
    void host.approve(APPROVAL, KEPT);
    await visit(`#task/${id}`);
    await untilIn(page, 'live.working.waiting.approval');

    const [details, chart] = [await boxOf(page, '.details'), await boxOf(page, '.canvas')];
    if (width < 1100) expect([details.width, chart.width]).toEqual([width, width]);
    expect(chart.y >= details.y + details.height).toBe(width < 1100);
    await page.locator('.canvas').scrollIntoViewIfNeeded();
    await expectUsable(page, 'task-chart');
    expect(await smallestLabel(page)).toBeGreaterThanOrEqual(10);
    const [state, view] = [await boxOf(page, '.leaf.current'), await boxOf(page, '.viewport')];
    expect(await isInViewport(page, '.leaf.current')).toBe(true);
    expect(Math.abs(state.y + state.height / 2 - view.y - view.height / 2)).toBeLessThan(10);

    await page.mouse.move(view.x + 100, view.y + 100);
    await page.mouse.down();
    await page.mouse.move(view.x + 100, view.y + 160, { steps: 3 });
    await page.mouse.up();
    expect((await boxOf(page, '.leaf.current')).y - state.y).toBeCloseTo(60, -1);

    await button(page, 'Zoom in').click();
    await expect.poll(() => smallestLabel(page)).toBeGreaterThan(12);
    puppet.finish('done');
    await untilIn(page, 'done');
    expect(await isInViewport(page, '.leaf.current')).toBe(true);

    await button(page, 'Whole chart').click();
    await expect.poll(() => isInViewport(page, '.chart')).toBe(true);
    await expectUsable(page, 'whole-chart');
    if (width === 1280) expect(await smallestLabel(page)).toBeGreaterThanOrEqual(10);
  },
);

describe.each(WIDTHS)('at %i px, with no Bridge', (width) => {
  test('in every chart, each line of text fits in its box and touches no other', async () => {
    const { page } = await openConsole(scratch(), width);
    for (const name of CHART_NAMES) {
      await page.getByRole('link', { name: 'Overview' }).click();
      await region(page, 'Charts and test paths').getByRole('link', { name }).click();
      await page.locator(`svg[aria-label="The ${name} machine"]`).waitFor();
      const misfits = await page.evaluate(`[...document.querySelectorAll('.chart text')]
        .filter((text, _, all) => {
          const [own, box] = [text.getBBox(), text.parentNode.querySelector('rect').getBBox()];
          const touches = (b) => own.x < b.x + b.width && b.x < own.x + own.width
            && own.y < b.y + b.height && b.y < own.y + own.height;
          return own.x + own.width > box.x + box.width || own.y + own.height > box.y + box.height
            || all.some((other) => other.parentNode !== text.parentNode && touches(other.getBBox()));
        })
        .map((text) => text.textContent)`);
      expect(misfits).toEqual([]);
    }
  });

  test('a test path is found in plain words, starts at its first step and outlasts a reload', async () => {
    const { page, visit } = await openConsole(scratch(), width);
    const { keyboard } = page;
    await visit('#chart/task');
    await page.getByRole('radio', { name: 'The happy path' }).waitFor();
    await page.getByRole('searchbox', { name: 'Filter the paths' }).focus();
    await keyboard.type('Approval expires');
    for (const key of ['Tab', 'Space']) await keyboard.press(key);

    const chosen = page.locator('label:has(:checked)');
    const title = await chosen.innerText();
    expect(title).toMatch(/after requestExpiry .* in approval/);
    await page.getByText(/^Step 1 of/).waitFor();
    const states = await region(page, 'Steps').locator('li span').allInnerTexts();
    await untilIn(page, states[0]!);
    for (const state of states.slice(1)) {
      await keyboard.press('ArrowRight');
      await untilIn(page, state);
    }
    expect(await markedEdges(page, 'taken')).toContain('live.working.waiting>cleanup');
    await region(page, 'Steps').getByText('live.working.waiting.approval').click();

    await page.reload();
    await untilIn(page, 'live.working.waiting.approval');
    expect(await chosen.innerText()).toBe(title);
    expect(await region(page, 'Current state').innerText()).toContain('A person must allow');
    await expectUsable(page, 'test-paths');
  });

  test("the theme is the system's until the button is pressed, and then outlasts a reload", async () => {
    const { page } = await openConsole(scratch(), width);
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const theme = (pressed: boolean) => page.getByRole('button', { name: 'Dark', pressed });
    await theme(false).waitFor();
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    await theme(true).waitFor();
    expect(await background()).not.toBe(light);

    await theme(true).press('Enter');
    await page.reload();
    await theme(false).waitFor();
    expect(await background()).toBe(light);
  });
});
