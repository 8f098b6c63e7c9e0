import { parse } from 'shell-quote';
import { describe, expect, test } from 'vitest';
import { KEPT } from '../actors/bridge-fixture.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { runServerFs } from '../support/start-server.js';
import { expectUsable, field, region, useChromium, WIDTHS } from './chromium.js';

const { openWithBridge } = useChromium();

/** Runs a `serverfs` line as a shell would, in a folder and a home of its own. */
const runLine = (line: string) => runServerFs(parse(line).slice(1) as string[]);

describe.each(WIDTHS)('at %i px', (width) => {
  test('all of a command is in sight, and invisible characters are escaped everywhere', async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const { id, host } = await bridge.run({ prompt: 'Tidy \u202Eup' });
    const command_display = `ls -l${'\n'.repeat(14)}rm a.txt # \u202Etxt.b \u001B[2J`;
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
      `ls -l${'\n'.repeat(14)}rm a.txt # \\u202etxt.b \\u001b[2J`,
    );
    expect(await request.innerText()).toContain('The command has 15 lines.');
    const clipped = await page.evaluate(`[...document.querySelectorAll('.request, .request *')]
      .filter((element) => element.scrollHeight > element.clientHeight + 1).length`);
    expect(clipped).toBe(0);
    expect(await page.locator('body').textContent()).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]/u);
    await expectUsable(page, 'approval');
  });

  test('the lines beside an approval answer it, and no later one', async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const { id, host } = await bridge.run();
    const first = host.approve(APPROVAL, KEPT);
    await visit(`#task/${id}`);
    const lines = region(page, 'Pending approval').getByText('serverfs tasks');
    await lines.first().waitFor();
    const [approve, ...others] = await lines.allInnerTexts();
    expect(others).toEqual([expect.stringMatching(/^serverfs tasks deny /)]);
    expect(await runLine(approve!)).toMatchObject({ code: 0 });
    expect(await first).toMatchObject({ decision: 'approve_once' });

    const second = host.approve(
      { ...APPROVAL, command_display: 'make more', available_decisions: ['approve_session'] },
      KEPT,
    );
    await page.getByText('--session').waitFor();
    expect(await runLine(approve!)).toMatchObject({ code: 1 });
    await runLine(await lines.innerText());
    expect(await second).toMatchObject({ decision: 'approve_session' });
  });

  test('a question and its options are text', async () => {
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
    host.ask([question], KEPT).catch(() => {});
    await visit(`#task/${id}`);

    const request = region(page, 'Pending question');
    await request.getByText(prompt).waitFor();
    expect(await request.getByRole('listitem').allInnerTexts()).toEqual([
      'SQLite: One file, no server',
      'Postgres\nCREATE DATABASE app;',
    ]);
    expect(await request.innerText()).not.toMatch(/[{}"]/);
    await expectUsable(page, 'question');

    await runLine(await request.getByText('serverfs tasks cancel').innerText());
    await field(page, 'Status').getByText('cancelled').waitFor();
  });
});
