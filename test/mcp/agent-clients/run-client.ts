import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { script, startModelEndpoint, step } from '../../support/model-endpoint.js';
import { createProviders } from '../../support/providers.js';
import { scratch } from '../../support/scratch.js';
import { MAIN } from '../../support/server-process.js';
import { startServerFs } from '../../support/start-server.js';

export type AgentClient = 'codex' | 'claude';
export type Transport = 'stdio' | 'http';
export type ToolCall = readonly [tool: string, args: object];

/** What the model is sent for one call. Images are in base64. */
export interface Seen {
  readonly text: string;
  readonly images: string[];
}

const KEY = 'key-for-tests';

/** Has a real agent, with `serverfs ...args` as its MCP server, make `calls` one after another. */
export async function runClient(
  client: AgentClient,
  transport: Transport,
  args: string[],
  calls: readonly ToolCall[],
): Promise<Seen[]> {
  const endpoint = await startModelEndpoint();
  onTestFinished(() => endpoint.close());
  const server = transport === 'http' ? await listen(args) : undefined;
  const command = { command: process.execPath, args: [MAIN, ...args] };
  const headers = { Authorization: `Bearer ${KEY}` };
  const codexServer = server
    ? `url = "${server}"\nhttp_headers.Authorization = "${headers.Authorization}"`
    : `command = ${JSON.stringify(command.command)}\nargs = ${JSON.stringify(command.args)}`;
  const { runtimes, agentEnv } = createProviders(scratch(), endpoint, {
    codex: `[mcp_servers.serverfs]\nrequired = true\nstartup_timeout_sec = 60\n${codexServer}`,
  });

  const prompt = script(
    ...calls.map(([tool, input]) =>
      client === 'codex'
        ? step.tool(tool, input, 'mcp__serverfs')
        : step.tool(`mcp__serverfs__${tool}`, input),
    ),
    step.say('Done.'),
  );
  const mcpServers = { serverfs: server ? { type: 'http', url: server, headers } : command };
  const options = {
    codex: ['exec', '--skip-git-repo-check'],
    claude: ['--mcp-config', JSON.stringify({ mcpServers }), '--allowedTools=mcp__serverfs', '-p'],
  };
  await execa(runtimes[client].bin, options[client], {
    input: prompt,
    cwd: scratch(),
    env: agentEnv,
    extendEnv: false,
  });
  const last = endpoint.requests.findLast(({ results }) => results.length === calls.length)!;
  return outputsOf[client](JSON.parse(last.body)).map(toSeen);
}

async function listen(args: string[]) {
  const server = startServerFs([...args, '--http', '0'], { env: { SERVERFS_HTTP_API_KEY: KEY } });
  return String((await server.waitForLog('startup')).url);
}

const outputsOf = {
  codex: ({ input }) =>
    input.filter(({ type }) => type === 'function_call_output').map(({ output }) => output),
  claude: ({ messages }) =>
    messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === 'tool_result')
      .map(({ content }) => content),
};

function toSeen(output): Seen {
  const parts = Array.isArray(output) ? output : [{ text: output }];
  return {
    text: parts.flatMap(({ text }) => text ?? []).join('\n'),
    images: parts.flatMap((part) => part.source?.data ?? part.image_url?.split(',')[1] ?? []),
  };
}
