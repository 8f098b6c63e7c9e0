import { expect, test } from 'vitest';
import { CHART_NAMES } from '../../console/charts/charts.js';
import { scratch } from '../support/scratch.js';
import { markedEdges, region, untilIn, useChromium } from './chromium.js';

const openConsole = useChromium();

test('in every chart, each line of text fits in its box and touches no other', async () => {
  const page = await openConsole(scratch());
  for (const name of CHART_NAMES) {
    await page.locator('#charts').getByRole('link', { name }).click();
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

test('without a Bridge, the test paths can be filtered and stepped through by keyboard', async () => {
  const page = await openConsole(scratch());
  const { keyboard } = page;
  await page.getByRole('radio', { name: 'The happy path' }).waitFor();
  for (const state of ['live.starting.snapshotting', 'live.starting.launching']) {
    await keyboard.press('ArrowRight');
    await untilIn(page, state);
  }

  // Past the sidebar by its first button, then from the chart to the filter and the list.
  for (const key of ['Tab', 'Enter', 'Tab', 'Tab']) await keyboard.press(key);
  await keyboard.type('Question requestExpiry');
  for (const key of ['Tab', 'Space']) await keyboard.press(key);
  await untilIn(page, 'done');
  expect(await markedEdges(page, 'taken')).toContain('live.working.waiting>cleanup');

  for (let back = 0; back < 4; back += 1) await keyboard.press('ArrowLeft');
  await untilIn(page, 'live.working.waiting.question');
  expect(await region(page, 'State').innerText()).toContain('A person must answer the agent.');
});

test("the theme is the system's until the button is pressed", async () => {
  const page = await openConsole(scratch());
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  const button = page.getByRole('button', { name: 'Dark', pressed: true });
  await button.waitFor();
  expect(await background()).not.toBe(light);
  await button.press('Enter');
  expect(await background()).toBe(light);
});
