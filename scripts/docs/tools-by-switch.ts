import { fileURLToPath } from 'node:url';
import { connectBridge } from '../../bridge/socket/client.js';
import { createLog } from '../../cli/log.js';
import type { Tool } from '../../mcp/tool.js';
import { createToolTable } from '../../mcp/tool-table.js';
import { readServeSettings } from '../../settings/read-serve-settings.js';

/** The one switch that is a variable and no flag. */
const PUSH = 'SERVERFS_GIT_PUSH';

const FLAGS = Object.entries({
  binary: true,
  git: true,
  [PUSH]: true,
  agents: 'codex',
  command: ['test=npm test'],
  extras: true,
  cards: true,
});

type FlagSet = typeof FLAGS;

export const everyTool = () => toolsWith(FLAGS);

/** Every tool, under the smallest sets of flags that make a server list it. */
export async function toolsBySwitch() {
  const sets = FLAGS.reduce<FlagSet[]>(
    (smaller, flag) => [...smaller, ...smaller.map((set) => [...set, flag])],
    [[]],
  );
  const servers = await Promise.all(
    sets.map(async (set) => ({ set, tools: await toolsWith(set) })),
  );
  const groups = new Map<string, Tool[]>();
  for (const tool of await everyTool()) {
    const enough = servers
      .filter(({ tools }) => tools.some(({ name }) => name === tool.name))
      .map(({ set }) => set);
    const switches = enough
      .filter((set) => !enough.some((other) => other !== set && contains(set, other)))
      .map((set) => set.map(([name]) => `\`${name === PUSH ? name : `--${name}`}\``).join(' and '))
      .join(', or ');
    groups.set(switches, [...(groups.get(switches) ?? []), tool]);
  }
  return groups;
}

const contains = (set: FlagSet, part: FlagSet) => part.every((flag) => set.includes(flag));

/** No tool is run, so the folder stays unread and the Bridge uncalled. */
function toolsWith(set: FlagSet) {
  const dirs = [fileURLToPath(new URL('.', import.meta.url))];
  const flags = { ...Object.fromEntries(set), dirs, write: true };
  const { server, hostedBridge } = readServeSettings(flags, { [PUSH]: String(PUSH in flags) });
  const bridge = hostedBridge && connectBridge({ ...hostedBridge, timeoutMs: 0 });
  return createToolTable(server, bridge, createLog('ERROR'));
}
