import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REQUESTS } from '../../../runtimes/codex/answer-request.js';
import { ITEM_DETAILS } from '../../../runtimes/codex/items.js';
import { NOTIFICATIONS } from '../../../runtimes/codex/notifications.js';
import { setUp } from '../harness.js';

test("all that ServerFS reads is in the pinned Codex's own schema", async () => {
  const { cwd, providers } = await setUp('codex');
  const args = ['app-server', 'generate-json-schema', '--experimental', '--out', cwd];
  execFileSync(providers.runtimes.codex.bin, args, { env: providers.agentEnv, stdio: 'ignore' });
  const read = (name: string) => JSON.parse(readFileSync(join(cwd, `${name}.json`), 'utf8'));
  const namesIn = (union, key: string) =>
    union.oneOf.flatMap(({ properties }) => properties[key].enum);
  const notifications = read('ServerNotification');
  const unknownIn = (table: object, names: string[]) =>
    Object.keys(table).filter((name) => !names.includes(name));

  expect([
    ...unknownIn(NOTIFICATIONS, namesIn(notifications, 'method')),
    ...unknownIn(REQUESTS, namesIn(read('ServerRequest'), 'method')),
    ...unknownIn(ITEM_DETAILS, namesIn(notifications.definitions.ThreadItem, 'type')),
  ]).toEqual([]);
});
