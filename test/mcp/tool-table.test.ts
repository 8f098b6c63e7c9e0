import { expect, test } from 'vitest';
import { EVERY_TOOL, sizesOf } from '../../bench/tool-list.js';
import { connectBridge } from '../../bridge/socket/client.js';
import { ERROR_CODES } from '../../contract/errors.js';
import { createToolTable } from '../../mcp/tool-table.js';
import type { Flags } from '../../settings/flags.js';
import { serveSettings } from '../settings/read.js';
import { memoryLog } from '../support/memory-log.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';

const FILES = [
  'list_workdirs',
  'list_directory',
  'find_files',
  'search_text',
  'read_text_file',
  'stat_file',
  'create_text_file',
  'edit_text_file',
  'delete_file',
  'create_directory',
  'delete_directory',
];
const BINARY = ['download_binary_file', 'upload_binary_file'];
const AGENTS = [
  'list_agent_runtimes',
  'list_agent_models',
  'submit_agent_task',
  'get_agent_task',
  'read_agent_task_events',
  'read_agent_task_result',
  'respond_agent_approval',
  'answer_agent_question',
  'send_agent_message',
  'cancel_agent_task',
];
const EXTRA_FILES = [
  'read_text_files',
  'move_path',
  'copy_file',
  'change_paths',
  'edit_text_files',
  'list_changes',
  'undo_change',
];
const EXTRA_AGENTS = [
  'list_agent_tasks',
  'get_agent_task_diff',
  'undo_agent_task',
  'apply_agent_task',
  'discard_agent_task',
];

async function namesWith(flags: Flags, env = {}) {
  const { server, hostedBridge, remoteBridge } = serveSettings(
    { dirs: [scratch()], ...flags },
    env,
  );
  const place = hostedBridge ?? remoteBridge;
  const bridge = place && connectBridge({ socketPath: place.socketPath, timeoutMs: 1 });
  return (await createToolTable(server, bridge, memoryLog())).map(({ name }) => name);
}

test.each([
  [11, {}, FILES],
  [11, { write: true }, FILES],
  [13, { binary: true }, [...FILES, ...BINARY]],
  [21, { agents: 'codex' }, [...FILES, ...AGENTS]],
  [23, { agents: 'codex', binary: true }, [...FILES, ...BINARY, ...AGENTS]],
  [12, { git: true }, [...FILES, 'inspect_git']],
  [14, { git: true, write: true }, [...FILES, 'inspect_git', 'commit_changes', 'checkout_git']],
  [18, { extras: true }, [...FILES, ...EXTRA_FILES]],
  [
    36,
    { agents: 'codex', binary: true, extras: true },
    [...FILES, ...BINARY, ...EXTRA_FILES, 'view_image', ...AGENTS, ...EXTRA_AGENTS],
  ],
])('the surface is these %i tools with %j', async (count, flags, names) => {
  expect(await namesWith(flags)).toEqual(names);
  expect(names).toHaveLength(count);
});

test('the ten agent tools are listed only with the Bridge on and agents allowed in some workdir', async () => {
  const bridgeOn = { SERVERFS_AGENT_BRIDGE_ENABLED: 'true' };
  const allowed = { SERVERFS_AGENT_MODE: 'review', SERVERFS_AGENT_RUNTIMES: 'claude' };
  expect(await namesWith({}, bridgeOn)).toEqual(FILES);
  expect(await namesWith({}, { ...bridgeOn, ...allowed })).toEqual([...FILES, ...AGENTS]);
});

async function listEveryTool() {
  const { flags, env } = EVERY_TOOL;
  const { client } = await startServer([`my-alias=${scratch()}`, ...flags], { env });
  return (await client.listTools()).tools;
}

test('the list of every tool stays within its bytes', async () => {
  for (const { part, bytes, atMost } of sizesOf(await listEveryTool()))
    expect(bytes, part).toBeLessThanOrEqual(atMost);
});

test('every schema and hint that a client sees is pinned, and is of a form that clients accept', async () => {
  const tools = await listEveryTool();

  const yesOrNo = expect.any(Boolean);
  for (const tool of tools) {
    expect(tool).toMatchObject({
      title: expect.any(String),
      inputSchema: { type: 'object' },
      outputSchema: { type: 'object' },
      annotations: {
        readOnlyHint: yesOrNo,
        destructiveHint: yesOrNo,
        idempotentHint: yesOrNo,
        openWorldHint: yesOrNo,
      },
    });
  }
  // ChatGPT keeps an old tool list, so a workdir in an enum would outlive its settings.
  expect(JSON.stringify(tools)).not.toMatch(/\$schema|\$ref|my-alias/);

  const pins = tools.map(({ name, annotations, _meta, inputSchema, outputSchema }) =>
    Object.entries({ hints: annotations, meta: _meta, input: inputSchema, output: outputSchema })
      .flatMap(([part, value]) => pinLines(`${name} ${part}`, value))
      .join('\n'),
  );
  await expect(`${pins.join('\n\n')}\n`).toMatchFileSnapshot('pins/tools.txt');
});

test('the error codes are pinned', async () => {
  await expect(`${ERROR_CODES.toSorted().join('\n')}\n`).toMatchFileSnapshot(
    'pins/error-codes.txt',
  );
});

/** A line for each field, so that a change shows as a small diff. Wording is not pinned. */
function pinLines(label: string, value?: object) {
  if (!value) return [];
  const { properties = {}, ...rest } = value as { properties?: object };
  const json = (part: unknown) =>
    JSON.stringify(part, (key, inner) =>
      key === 'description' && typeof inner === 'string' ? undefined : inner,
    );
  return [
    `${label} ${json(rest)}`,
    ...Object.entries(properties).map(([name, field]) => `${label}.${name} ${json(field)}`),
  ];
}
