import { EventEmitter, once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { startAgentServer } from '../tasks/agent-server.js';
import {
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

async function openActor(page: Page, name: string) {
  await page.getByRole('link', { name: 'Overview' }).click();
  await region(page, 'Actors').getByRole('link', { name }).first().click();
}

const pathOf = (page: Page) => region(page, 'Path').getByRole('listitem').allInnerTexts();

describe.each(WIDTHS)('at %i px', (width) => {
  test("a real Codex's discovery and probe, the supervisor and the takeover show their paths", async () => {
    const codex = await startAgentServer('codex', { env: LONG_TIMEOUTS });
    const { page } = await openConsole(codex.stateDir, width);
    await codex.call('list_agent_models', { runtime: 'codex' });
    await codex.call('list_agent_runtimes', {});

    await openActor(page, 'discovery');
    await untilIn(page, 'done');
    expect(await field(page, 'Outcome').innerText()).toBe('listed');
    expect(await pathOf(page)).toEqual([
      'connecting',
      'listing',
      'disconnecting',
      'killing',
      'done',
    ]);
    await openActor(page, 'probe');
    await untilIn(page, 'done');
    expect(await pathOf(page)).toEqual([
      'connecting',
      'listing',
      'disconnecting',
      'killing',
      'done',
    ]);
    await expectUsable(page, 'probe');
    await openActor(page, 'supervisor');
    await untilIn(page, 'serving');
    await expectUsable(page, 'supervisor');
    await openActor(page, 'takeover');
    await untilIn(page, 'hosting');
    expect(await pathOf(page)).toEqual(['claiming', 'hosting']);
    await expectUsable(page, 'takeover');
  });

  test('the discovery of a Codex that exits with 3 has failed, and says why', async () => {
    const program = join(scratch({ codex: '#!/bin/sh\nexit 3\n' }), 'codex');
    chmodSync(program, 0o755);
    const codex = await startAgentServer('codex', { env: { SERVERFS_CODEX_BIN: program } });
    const { page } = await openConsole(codex.stateDir, width);
    await codex.call('list_agent_models', { runtime: 'codex' });

    await region(page, 'Actors')
      .getByRole('link', { name: /discovery.*failed/ })
      .click();
    expect(await field(page, 'Outcome').innerText()).toBe('failed');
    expect(await region(page, 'Error').innerText()).toMatch(/\b3\b/);
    await expectUsable(page, 'discovery');
  });

  test('a discovery is seen to move, and an ending that two edges explain is marked as such', async () => {
    const steps = new EventEmitter();
    const session = {
      connect: () => once(steps, 'connected').then(() => {}),
      list: () => once(steps, 'listed').then(() => ({ models: [], truncated: false })),
      disconnect: async () => {},
    };
    const discovery = {
      scope: 'runtime_catalog',
      source: 'puppet',
      timeoutMs: 90_000,
      open: () => session,
    } as const;
    const { bridge, page } = await openWithBridge(width, { runtime: { discovery } });
    const listed = bridge.bridge.call('runtime.models', { runtime: 'codex' });

    await openActor(page, 'discovery');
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

  test('an undo appears as it happens, with its path and its outcome', async () => {
    const { bridge, page } = await openWithBridge(width);
    const { task_id } = await bridge.complete('done');
    await bridge.untilWatched();
    await bridge.bridge.call('task.undo', { task_id });

    await openActor(page, 'undo');
    await untilIn(page, 'done');
    expect(await pathOf(page)).toEqual(['locking', 'planning', 'working', 'done']);
    expect(await field(page, 'Outcome').innerText()).toBe('written');
    await expectUsable(page, 'undo');
  });
});
