import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PASSWORD } from '../oauth/support/oauth-client.js';
import { step } from '../support/model-endpoint.js';
import { subscribeToNtfy } from '../support/ntfy.js';
import { button, expectUsable, region, useChromium } from './chromium.js';
import { startPublicSite } from './public-site.js';

const { newPage } = useChromium();

test('from a notice, one tap opens the task and one more approves it or applies its work', async () => {
  const ntfy = await subscribeToNtfy();
  const site = await startPublicSite({
    SERVERFS_NOTIFY_URL: ntfy.topic,
    SERVERFS_COMMAND_TEST: 'test -e 首页.md',
  });
  const { page } = await newPage(390);
  /** The link comes from another site, as it does in ntfy's web app. */
  async function tapNotice(title: string) {
    const notice = await ntfy.next();
    expect(notice.title).toBe(`A task in app ${title}`);
    await page.goto(`https://127.0.0.1:${site.proxyPort}/`);
    await page.setContent(`<a href="${notice.click}">Open</a>`);
    await page.getByRole('link').tap();
  }
  const steps = [
    step.escalate('rm a.txt'),
    step.escalate('echo 你好 > 首页.md'),
    step.say('Added.'),
  ];
  const { task_id } = await site.run(steps, { isolated: true, check: 'test' });

  // Before the first login, the link shows nothing.
  await tapNotice('needs an approval');
  await page.getByLabel('Your ServerFS password').fill('not the password');
  await button(page, 'Log in').tap();
  await page.getByText('password is wrong').waitFor();
  expect(await page.locator('body').innerText()).not.toMatch(/a\.txt|greeting|agt_/);
  await expectUsable(page, 'login');
  await page.getByLabel('Your ServerFS password').fill(PASSWORD);
  await button(page, 'Log in').tap();
  await page.getByLabel('Reason to deny').fill('Keep that file.');
  await button(page, 'Deny').tap();

  await tapNotice('needs an approval');
  await region(page, 'Pending approval').getByText('你好').waitFor();
  await expectUsable(page, 'phone-approval');
  const { y = 0, height = 0 } = (await button(page, 'Approve').boundingBox()) ?? {};
  expect(y + height).toBeLessThan(800);
  await button(page, 'Approve').tap();

  await tapNotice('succeeded');
  await region(page, 'Check').getByText('passed').waitFor();
  expect(await region(page, 'Changes').locator('pre').innerText()).toContain('b/首页.md');
  await expectUsable(page, 'phone-finished');
  await button(page, 'Apply').tap();
  await page.getByText('Applied to the workdir.', { exact: true }).waitFor();
  expect(readFileSync(join(site.workdir, '首页.md'), 'utf8')).toBe('你好\n');
  expect(existsSync(join(site.workdir, 'a.txt'))).toBe(true);

  const timeline = region(page, 'Timeline');
  await timeline.getByText('work.applied').waitFor();
  const denied = await timeline
    .getByRole('listitem')
    .filter({ hasText: 'rm a.txt' })
    .allInnerTexts();
  expect(denied.filter((text) => !text.includes('Denied'))).toEqual([]);
  expect(denied.join()).toMatch(/Denied by the owner.*Keep that file\./s);
  await timeline
    .getByText('Denied')
    .first()
    .evaluate((first) => first.scrollIntoView());
  await expectUsable(page, 'phone-timeline');

  await site.restart();
  await page.goto(`${site.origin}/console`);
  await region(page, 'Tasks').locator(`[href="#task/${task_id}"]`).waitFor();
  await button(page, 'Log out').tap();
  await button(page, 'Log in').waitFor();
  await page.setViewportSize({ width: 1280, height: 800 });
  await expectUsable(page, 'login');
  expect(await site.listed()).toEqual([]);
}, 240_000);
