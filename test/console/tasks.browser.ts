import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page, Route } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../history/limits.js';
import { commitAll } from '../copies/fixture.js';
import { step } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { startAgentServer } from '../tasks/agent-server.js';
import {
  button,
  expectUsable,
  field,
  markedEdges,
  region,
  untilIn,
  useChromium,
  WIDTHS,
} from './chromium.js';
import { LONG_TIMEOUTS } from './fixtures.js';

const { openConsole, openWithBridge } = useChromium();

const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script><b>bold</b>';

const selection = (page: Page) => page.evaluate<string>('getSelection().toString().trim()');

/** A workdir whose command `go` is this script. */
const withCommand = (script: string) => ({
  app: { commands: new Map([['go', { words: ['/bin/sh', '-c', script], takesArgs: false }]]) },
});

describe.each(WIDTHS)('at %i px', (width) => {
  test('a real Codex task is seen to go from running through an approval to succeeded', async () => {
    const codex = await startAgentServer('codex', { env: LONG_TIMEOUTS });
    const { page, visit } = await openConsole(codex.stateDir, width);
    const [first, last] = [codex.endpoint.gate(), codex.endpoint.gate()];
    const { task_id } = await codex.submit(
      [
        first.step,
        step.note(MARKUP),
        step.escalate('echo "<i>hi</i>"'),
        last.step,
        step.say(MARKUP),
      ],
      { model: 'scripted-model' },
    );
    await first.reached;
    const status = (name: string) => field(page, 'Status').getByText(name).waitFor();

    await region(page, 'Actors')
      .getByRole('link', { name: task_id.slice(0, 12) })
      .click();
    await untilIn(page, 'live.working.running');
    await status('running');
    expect(await field(page, 'Model').innerText()).toBe('scripted-model');

    first.release();
    await untilIn(page, 'live.working.waiting.approval');
    await status('waiting for approval');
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
    expect([...(await markedEdges(page, 'taken'))]).toEqual(
      expect.arrayContaining([
        'live.starting.launching>live.working',
        'live.working.advising>live.working.waiting.approval',
        'live.working.waiting>live.working.running',
        'live.answered>cleanup',
        'cleanup.closing>cleanup.killing',
      ]),
    );
    expect(await markedEdges(page, 'taken')).not.toContain('live>cleanup');
    expect(await region(page, 'Timeline').locator('code').allInnerTexts()).toEqual(
      (await codex.events(task_id))
        .map(({ event_type }) => event_type)
        .filter((type) => type !== 'approval.resolved'),
    );
    await expectUsable(page, 'succeeded');

    const next = await codex.run([step.say('Again.')], { continue_from_task_id: task_id });
    await visit(`#task/${next.task_id}`);
    await field(page, 'Model').getByText("its session's last one").waitFor();
  });

  test('an answer of 330,000 bytes says that it is cut, and comes whole on request', async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const answer = `${'größer als '.repeat(25_384)}the end.`;
    await visit(`#task/${(await bridge.complete(answer)).task_id}`);
    const result = region(page, 'Result');
    await result.getByText('This is only the beginning of 330,000 bytes.').waitFor();
    await expectUsable(page, 'long-answer');

    await button(page, 'Show all').click();
    await result.getByText('All 330,000 bytes.').waitFor();
    expect((await result.locator('pre').textContent()) === answer).toBe(true);

    const shorter = `${'line\n'.repeat(100)}the end.`;
    await visit(`#task/${(await bridge.complete(shorter)).task_id}`);
    await result.getByRole('button', { name: 'Show all 508 characters' }).click();
    await result.getByText('the end.').waitFor();
  });

  test('a selection, the focus and what is unfolded all stay while a task is busy', async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const { id, host, puppet } = await bridge.run();
    await visit(`#task/${id}`);
    await page.getByText('Ways out').press('Enter');
    await field(page, 'Id').selectText();

    for (const text of ['First news.', 'More news.']) {
      host.event('agent.message', { text });
      await region(page, 'Timeline').getByText(text).waitFor();
    }
    await field(page, 'Last heard').waitFor();
    expect(await page.locator('details[open] > summary:focus').innerText()).toBe('Ways out');
    puppet.finish('All done.');
    await untilIn(page, 'done');
    expect(await selection(page)).toBe(id);
  });

  test("a task's diff comes in pages, also while it works, with how much undo covers", async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const write = (name: string, text: string) =>
      writeFileSync(join(bridge.root, 'app', name), text);
    write('a.txt', 'one\ntwo\n');
    const { id, puppet } = await bridge.run({ prompt: 'Rework the text files' });
    write('a.txt', 'one\r\n2\u202E\n');
    await visit(`#task/${id}`);
    const changes = region(page, 'Changes');
    await button(page, 'Show the changes so far').click();
    await changes.getByText('still at work').waitFor();
    expect(await changes.locator('.added').allTextContents()).toEqual([
      '+one\\u000d\n',
      '+2\\u202e\n',
    ]);

    write('b.txt', `${`${'word '.repeat(50)}\n`.repeat(250)}last line\n`);
    puppet.finish('Reworked.');
    await changes.getByRole('listitem').getByText('b.txt').waitFor();
    expect(await field(page, 'Undo').innerText()).toContain('whole');
    await changes.getByRole('heading').evaluate((heading) => heading.scrollIntoView());
    await expectUsable(page, 'diff');
    expect(await changes.innerText()).not.toContain('last line');
    await button(page, 'Show more of the diff').click();
    await changes.getByText('+last line').waitFor();

    await bridge.bridge.call('task.undo', { task_id: id });
    await field(page, 'Undo').getByText('undone').waitFor();
    await changes.getByText(/undone/).waitFor();
    await button(page, 'Redo').click();
    await region(page, 'Timeline').getByText('work.redone').waitFor();
    await visit('');
    await region(page, 'Actors')
      .getByRole('link', { name: /^redo und_/ })
      .click();
    await field(page, 'Task').getByRole('link').click();
    await region(page, 'Timeline').getByText('work.undone').waitFor();
  });

  test('an undo that is not whole is said to be partial, and the diff names what it lacks', async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    const big = join(bridge.root, 'app/big.bin');
    writeFileSync(big, '');
    truncateSync(big, LIMITS.maxBytes + 1);
    const { id, puppet } = await bridge.run();
    writeFileSync(big, 'gone');
    puppet.finish('done');
    await visit(`#task/${id}`);
    await region(page, 'Changes').getByText('Not covered').waitFor();
    expect(await field(page, 'Undo').innerText()).toContain('partial');
    expect(await region(page, 'Changes').locator('.warning').innerText()).toContain('big.bin');
    await expectUsable(page, 'partial-undo');
  });

  test('an isolated task shows its copy being made, and whether it is applied or discarded', async () => {
    const { bridge, page, visit } = await openWithBridge(width);
    Object.assign(bridge.settings.agentEnv, { PATH: process.env.PATH });
    const app = join(bridge.root, 'app');
    writeFiles(app, { 'a.txt': 'one\n' });
    commitAll(app);
    const { id: task_id, puppet } = await bridge.run({ prompt: 'Count on', isolated: true });
    writeFiles(puppet.task.cwdOnHost, { 'a.txt': 'one\ntwo\n' });
    puppet.finish('Counted.');
    await bridge.get(task_id, 45);
    await region(page, 'Tasks')
      .getByRole('link', { name: /not applied.*in a copy of app/ })
      .click();

    await region(page, 'Changes').getByText('+two').waitFor();
    expect(await markedEdges(page, 'taken')).toContain(
      'live.starting.entering>live.starting.snapshotting',
    );
    expect(await field(page, 'Private copy').innerText()).toMatch(/^not applied\s*$/);
    await expectUsable(page, 'isolated');

    await bridge.bridge.call('task.apply', { task_id });
    await field(page, 'Private copy').getByText('applied', { exact: true }).waitFor();
    await bridge.bridge.call('task.discard', { task_id });
    await field(page, 'Private copy').getByText('discarded').waitFor();
    await visit('');
    await region(page, 'Tasks')
      .getByRole('link', { name: /succeeded applied discarded/ })
      .waitFor();
    await region(page, 'Actors')
      .getByRole('link', { name: /^apply und_/ })
      .waitFor();
    await expectUsable(page, 'overview-of-copies');

    expect(await region(page, 'Actors').innerText()).not.toContain('undo');
    await region(page, 'Actors')
      .getByRole('link', { name: /^apply und_/ })
      .click();
    await page.getByRole('heading', { name: /^Apply und_/ }).waitFor();
  });

  test("a command's output comes as it is printed, keeps a selection, and can be read whole", async () => {
    const script = 'echo begun; until [ -e go ]; do sleep 0.1; done; seq 1000 5000; exit 3';
    const { bridge, page, visit } = await openWithBridge(width, withCommand(script));
    const { task_id } = await bridge.bridge.call('command.run', { workdir: 'app', name: 'go' });
    await visit(`#task/${task_id}`);
    const output = region(page, 'Output');
    await output.getByText('begun').selectText();

    writeFileSync(join(bridge.root, 'app/go'), '');
    await field(page, 'Exit code').getByText('3').waitFor();
    await output.getByText('held still').waitFor();
    expect(await selection(page)).toBe('begun');
    await page.evaluate('getSelection().empty()');
    await output.getByText('4999').waitFor();
    expect(await output.innerText()).toContain('This is only its end.');
    await expectUsable(page, 'command');

    await button(page, 'Show all').click();
    await output.getByText(/all that was kept.*the middle is left out/).waitFor();
    expect((await output.locator('pre').textContent())?.trim().split('\n')).toHaveLength(4002);
  });
});

test('of 8 MiB of output, the beginning is shown while one more request brings the rest', async () => {
  const { bridge, page, visit } = await openWithBridge(390, withCommand('seq 1000000 2000000'));
  const { task_id } = await bridge.bridge.call('command.run', { workdir: 'app', name: 'go' });
  while ((await bridge.get(task_id, 45)).completed_at === null);
  const reads: Route[] = [];
  await page.route(/result\.read/, (route) => reads.push(route) !== 2 && route.continue());
  await visit(`#task/${task_id}`);
  await button(page, 'Show all').click();
  const output = region(page, 'Output');
  await output.getByText('1000000').waitFor();
  await output.getByText('Loading the rest').waitFor();
  await expect.poll(() => reads.length, { timeout: 60_000 }).toBe(2);
  await reads[1]!.continue();
  await output.getByText('all that was kept').waitFor();
  expect(await output.locator('pre').evaluate((pre) => pre.textContent.length)).toBe(8_000_008);
  expect(reads).toHaveLength(2);
});
