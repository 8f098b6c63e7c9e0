import { describe, expect, test } from 'vitest';
import { describePatch } from '../../runtimes/excerpts.js';
import { KEPT } from '../actors/bridge-fixture.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { button, expectUsable, field, region, useChromium, WIDTHS } from './chromium.js';

const { openWithBridge } = useChromium();

describe.each(WIDTHS)('at %i px', (width) => {
  test('all of a command is in sight, and invisible characters are escaped everywhere', async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const { id, host } = await bridge.run({ prompt: 'Tidy \u202Eup' });
    const command_display = `ls -l \\\r${'\n'.repeat(14)}rm a.txt # \u202Etxt.b \u001B[2J`;
    const hidden = {
      title: 'Run\u200B it',
      reason: 'safe\u202E',
      tool_input: { 'k\u202E': '\u2066' },
    };
    host.event('agent.message', { text: 'Trust\u202E me', type: '\u202E' });
    void host.approve({ ...APPROVAL, ...hidden, command_display }, KEPT);
    await visit(`#task/${id}`);

    const request = region(page, 'Pending approval');
    const command = request.locator('pre').first();
    expect(await command.innerText()).toBe(
      `ls -l \\\\u000d${'\n'.repeat(14)}rm a.txt # \\u202etxt.b \\u001b[2J`,
    );
    expect(await request.innerText()).toContain('The command has 15 lines.');
    const clipped = await page.evaluate(`[...document.querySelectorAll('.request, .request *')]
      .filter((element) => element.scrollHeight > element.clientHeight + 1).length`);
    expect(clipped).toBe(0);
    expect(await page.locator('body').textContent()).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]/u);
    await expectUsable(page, 'approval');
  });

  test('the console opens on a request, and a double tap does not approve the next one', async () => {
    const { bridge, page } = await openWithBridge(width);
    const { id, host } = await bridge.run({ prompt: 'Run the tests' });
    const first = host.approve(APPROVAL, KEPT);
    const second = host.approve({ ...APPROVAL, command_display: 'make more' }, KEPT);
    const link = region(page, 'Needs you').getByRole('link');
    await link.waitFor();
    await expectUsable(page, 'needs-you');
    await link.tap();
    await button(page, 'Approve').tap();
    await region(page, 'Pending approval').getByText('make more').waitFor();
    await button(page, 'Approve').tap({ force: true });
    expect(await first).toMatchObject({ decision: 'approve_once', by: 'owner' });

    await page.getByLabel('Reason to deny').fill('Not now.');
    await button(page, 'Deny').tap();
    expect(await second).toMatchObject({ decision: 'deny', reason: 'Not now.' });
    await button(page, 'Cancel task').tap();
    await field(page, 'Status').getByText('cancelled').waitFor();
    expect((await bridge.get(id)).status).toBe('cancelled');
  });

  test("an edit that comes as a tool's arguments is shown as a patch", async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const { id, host } = await bridge.run();
    const edit = { old_string: 'one\ntwo', new_string: '1\n', replace_all: true };
    void host.approve(
      {
        category: 'file_change',
        title: 'Claude wants to edit a file',
        available_decisions: ['approve_once', 'approve_session', 'deny'],
        file_changes: [{ path: 'a.txt', kind: 'update' }],
        tool_input: edit,
      },
      KEPT,
    );
    await visit(`#task/${id}`);
    const request = region(page, 'Pending approval');
    await request.getByText('replace all').waitFor();
    expect(await request.locator('.deleted, .added').allTextContents()).toEqual([
      '-one\n',
      '-two\n',
      '+1',
    ]);
    expect(await request.innerText()).not.toMatch(/[{}"]/);
    await expectUsable(page, 'file-change');
  });

  test('a question is text, and is answered', async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const { id, host } = await bridge.run({ prompt: 'Choose a database' });
    const options = [
      { option_id: 'a', label: 'SQLite', description: 'One file, no server' },
      { option_id: 'b', label: 'Postgres', preview: 'CREATE DATABASE app;' },
    ];
    const prompt = 'Which database should the tests use?';
    const question = {
      question_id: 'q',
      prompt,
      options,
      multi_select: false,
      allow_free_text: true,
    };
    const answers = host.ask([question], KEPT);
    await visit(`#task/${id}`);

    const request = region(page, 'Pending question');
    await request.getByText(prompt).waitFor();
    expect(await request.locator('label').allInnerTexts()).toEqual([
      'SQLite: One file, no server',
      'Postgres\nCREATE DATABASE app;',
    ]);
    expect(await request.innerText()).not.toMatch(/[{}"]/);
    await expectUsable(page, 'question');

    await request.getByLabel('Your own answer').fill('Either');
    await request.getByLabel('Postgres').tap();
    await button(page, 'Answer').tap();
    expect(await answers).toEqual([{ question_id: 'q', selected_option_ids: ['b'] }]);
  });
});

test.each([
  ['a patch', describePatch('+harmless\n'.repeat(2000))],
  ["a tool's arguments", { tool_input: { script: `${'# harmless\n'.repeat(8000)}rm a.txt` } }],
])('where only a part of %s is shown, no plain Approve is offered', async (_, long) => {
  const { bridge, page, visit } = await openWithBridge(390);
  const { id, host } = await bridge.run();
  const answer = host.approve(
    { ...APPROVAL, ...long, available_decisions: ['approve_once', 'approve_session', 'deny'] },
    KEPT,
  );
  await visit(`#task/${id}`);
  const request = region(page, 'Pending approval');
  await request.getByText('only a part of it is shown').waitFor();
  const labels = await request.getByRole('button').allInnerTexts();
  expect(labels).toEqual(['Approve the unseen part too', 'Deny']);
  await button(page, 'Approve the unseen part too').tap();
  expect(await answer).toMatchObject({ decision: 'approve_once' });
});
