import { describe, expect, test } from 'vitest';
import { ServerFsError } from '../../contract/errors.js';
import { button, expectUsable, region, useChromium, WIDTHS } from './chromium.js';

const { openWithBridge } = useChromium();

const TITLE = 'Upgrade the test runner to its next major version, and mend whatever that breaks';

/** 67 tasks, of which only the oldest has failed. */
async function openWithManyTasks(width: number) {
  const opened = await openWithBridge(width);
  const { bridge, page } = opened;
  await page.goto('about:blank');
  const { id, puppet } = await bridge.run({ prompt: TITLE, workdir: 'lib' });
  puppet.fail(new ServerFsError('AGENT_PROVIDER_ERROR', 'The provider refused.'));
  await bridge.get(id, 45);
  for (let number = 1; number < 67; number += 1)
    await bridge.complete('done', { prompt: `Review change ${number}`, profile: 'review' });
  await opened.visit('');
  const tasks = region(page, 'Tasks');
  await tasks.getByText('The newest 30 tasks').waitFor();
  return { ...opened, id, tasks };
}

describe.each(WIDTHS)('at %i px', (width) => {
  test('one failed task among 67 is found by status, by workdir and by its words', async () => {
    const { page, id, tasks, visit } = await openWithManyTasks(width);
    await expectUsable(page, 'overview');
    const ways = [
      () => tasks.getByLabel('Status').selectOption('failed'),
      () => tasks.getByLabel('Workdir').selectOption('lib'),
      () => tasks.getByRole('searchbox').fill('agent_provider'),
      () => tasks.getByRole('searchbox').fill('provider refused'),
      () => tasks.getByRole('searchbox').fill('RUNNER mend'),
    ];
    for (const narrow of ways) {
      await visit('');
      await narrow();
      await tasks.getByText('1 matching task').waitFor();
      expect(await tasks.getByRole('link').getAttribute('href')).toBe(`#task/${id}`);
    }

    await page.reload();
    await tasks.getByText('1 matching task').waitFor();
    expect(await tasks.getByRole('link').innerText()).toMatch(
      /\d{4}-\d\d-\d\d \d\d:\d\d.*took \d+ s/s,
    );
    expect(
      await tasks.getByText(TITLE).evaluate((title) => title.scrollWidth <= title.clientWidth),
    ).toBe(true);
    await tasks.getByRole('searchbox').fill('no such words');
    await tasks.getByText('No task matches.').waitFor();
  });

  test('a short id opens its task, and Back returns to the same place in the list', async () => {
    const { page, id, tasks, visit } = await openWithManyTasks(width);
    for (const short of [id.slice(0, 12), id.slice(4, 12).toUpperCase()]) {
      await visit(`#task/${short}`);
      await page.reload();
      expect(await region(page, 'Error').innerText()).toContain('The provider refused.');
    }
    expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe(TITLE);
    await expectUsable(page, 'failed');
    await page.getByRole('link', { name: 'Overview' }).click();

    await button(page, 'Show older tasks').press('Enter');
    await tasks.getByText('The newest 60 tasks').waitFor();
    await page.keyboard.press('Enter');
    await tasks.getByText('67 tasks').waitFor();
    expect(await page.locator(':focus').innerText()).toBe('No older tasks');
    expect(await tasks.getByRole('link').count()).toBe(67);

    const farDown = tasks.getByRole('link').nth(50);
    await farDown.scrollIntoViewIfNeeded();
    const place = await farDown.boundingBox();
    await farDown.click();
    await region(page, 'Result').waitFor();
    await page.goBack();
    expect(await farDown.boundingBox()).toEqual(place);

    // Among 67 ids, at least two have the same first digit.
    const digits = (await tasks.locator('small > code:last-child').allInnerTexts()).map(
      (each) => each[4],
    );
    await visit(`#task/${digits.find((digit, at) => digits.indexOf(digit) < at)}`);
    await page.getByText('several tasks').waitFor();
    await expectUsable(page, 'several');
    await visit('#task/agt_x');
    await page.getByText('No task has that id').waitFor();
  });
});
