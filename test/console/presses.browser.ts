import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PASSWORD } from '../oauth/support/oauth-client.js';
import { step } from '../support/model-endpoint.js';
import { button, expectUsable, region, useChromium } from './chromium.js';
import { startPublicSite } from './public-site.js';

const { newPage } = useChromium();

async function openAsOwner() {
  const site = await startPublicSite({ SERVERFS_AGENT_ALLOW_UNATTENDED: 'true' });
  const { page } = await newPage(390);
  await page.goto(`${site.origin}/console`);
  await page.getByLabel('Your ServerFS password').fill(PASSWORD);
  await button(page, 'Log in').tap();
  await region(page, 'Needs you').waitFor();

  async function runInCopy(command: string, place: object = { isolated: true }) {
    const steps = [step.escalate(command), step.say('Done.')];
    return (await site.run(steps, { ...place, unattended: true })).task_id;
  }
  const show = (id: string) => page.goto(`${site.origin}/console/#task/${id}`);
  return { site, page, runInCopy, show, outcome: page.locator('.outcome') };
}

test("what others did in a task's copy is listed before and after its apply", async () => {
  const { site, page, runInCopy, show, outcome } = await openAsOwner();
  const task_id = await runInCopy('echo one > one.txt');
  await runInCopy('rm a.txt', { in_copy_of: task_id });
  await show(task_id);
  const files = ['deleted a.txt', 'added one.txt'];

  await button(page, 'Dry run').tap();
  await outcome.getByText('Apply would change these:').waitFor();
  expect(await outcome.getByRole('listitem').allInnerTexts()).toEqual(files);
  expect(readdirSync(site.workdir)).toEqual(['a.txt']);
  await expectUsable(page, 'dry-run');

  await button(page, 'Apply').tap();
  await outcome.getByText('Applied to the workdir.').waitFor();
  expect(await outcome.getByRole('listitem').allInnerTexts()).toEqual(files);
  expect(readdirSync(site.workdir)).toEqual(['one.txt']);

  await site.chat.call('undo_agent_task', { task_id });
  await outcome.getByText('Applied to the workdir.').waitFor({ state: 'detached' });
  await button(page, 'Apply').waitFor();
  expect(await outcome.innerText()).toBe('');
});

test('the lines of a conflict are shown letter for letter', async () => {
  const { site, page, runInCopy, show, outcome } = await openAsOwner();
  const task_id = await runInCopy("printf 'a `b` c\\n  d\\n' > a.txt");
  writeFileSync(join(site.workdir, 'a.txt'), 'mine\n');
  await show(task_id);
  await button(page, 'Apply').tap();
  await outcome.getByText('Nothing was changed').waitFor();
  expect(await outcome.innerText()).toContain('\nmine\n=======\na `b` c\n  d\n');
  await expectUsable(page, 'conflict');
});

test('work that the chat puts in a copy comes to need the owner, with no reload', async () => {
  const { site, page, runInCopy } = await openAsOwner();
  const task_id = await runInCopy('true');
  await region(page, 'Tasks').getByText('nothing to apply').waitFor();
  await site.chat.call('create_text_file', { workdir: 'app', path: 'b.txt', content: '', task_id });
  const link = region(page, 'Needs you').getByRole('link');
  expect(await link.getAttribute('href')).toBe(`#task/${task_id}`);
});

test('an apply can be undone after the chat has edited its copy', async () => {
  const { site, page, runInCopy, show, outcome } = await openAsOwner();
  const task_id = await runInCopy('echo one > one.txt');
  await site.chat.call('apply_agent_task', { task_id });
  await site.chat.call('create_text_file', { workdir: 'app', path: 'b.txt', content: '', task_id });
  await show(task_id);
  await button(page, 'Undo').tap();
  await outcome.getByText('Undone.').waitFor();
  expect(readdirSync(site.workdir)).toEqual(['a.txt']);
});

test('a logout that did not reach the server says so', async () => {
  const { site, page } = await openAsOwner();
  await site.server.stop();
  await button(page, 'Log out').tap();
  await page.getByText('still logged in').waitFor();

  await site.restart();
  await button(page, 'Log out').tap();
  await button(page, 'Log in').waitFor();
  expect(await site.listed()).toEqual([]);
});

test('a page that is open when its login is revoked shows no task any more', async () => {
  const { site, page, runInCopy, show } = await openAsOwner();
  await show(await runInCopy('echo one > one.txt'));
  await region(page, 'Changes').getByText('+one').waitFor();
  await site.clients('revoke', 'Console');
  await button(page, 'Log in').waitFor();
  expect(await page.locator('body').textContent()).not.toMatch(/one\.txt|greeting|agt_/);
});
