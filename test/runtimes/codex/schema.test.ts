import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REQUESTS } from '../../../runtimes/codex/answer-request.js';
import { ITEM_DETAILS } from '../../../runtimes/codex/items.js';
import { NOTIFICATIONS } from '../../../runtimes/codex/notifications.js';
import { TURN_STATUSES } from '../../../runtimes/codex/turn-ending.js';
import { setUp } from '../harness.js';

test("the tables list exactly what the pinned Codex's own schema has", async () => {
  const { cwd, providers } = await setUp('codex');
  const args = ['app-server', 'generate-json-schema', '--experimental', '--out', cwd];
  execFileSync(providers.runtimes.codex.bin, args, { env: providers.agentEnv, stdio: 'ignore' });
  const read = (name: string) => JSON.parse(readFileSync(join(cwd, `${name}.json`), 'utf8'));
  const namesIn = (union, key: string) =>
    union.oneOf.flatMap(({ properties }) => properties[key].enum).sort();
  const rowsOf = (table: object) => Object.keys(table).sort();

  const notifications = read('ServerNotification');
  const { ThreadItem, TurnStatus } = notifications.definitions;
  expect.soft(rowsOf(NOTIFICATIONS)).toEqual(namesIn(notifications, 'method'));
  expect.soft(rowsOf(REQUESTS)).toEqual(namesIn(read('ServerRequest'), 'method'));
  expect.soft(rowsOf(ITEM_DETAILS)).toEqual(namesIn(ThreadItem, 'type'));
  expect.soft(rowsOf(TURN_STATUSES)).toEqual(TurnStatus.enum.sort());
});
