// What `tools/list` costs a chat. The benchmark prints it, and a test holds it to its limits.

export const EVERY_TOOL = {
  flags: ['--write', '--binary', '--extras'],
  env: {
    SERVERFS_AGENT_BRIDGE_ENABLED: 'true',
    SERVERFS_AGENT_MODE: 'review',
    SERVERFS_AGENT_RUNTIMES: 'codex',
    SERVERFS_FILE_INGRESS_ENABLED: 'true',
    SERVERFS_GIT_PUSH: 'true',
    SERVERFS_CARDS: 'true',
    SERVERFS_COMMAND_TEST: 'npm test',
  },
};

interface Listed {
  name: string;
  description?: string;
  inputSchema: object;
  outputSchema?: object;
}

export function sizesOf(tools: readonly Listed[]) {
  const bytesOf = (pick: (tool: Listed) => unknown) =>
    tools.reduce((sum, tool) => sum + Buffer.byteLength(JSON.stringify(pick(tool))), 0);
  return [
    {
      part: 'Names, descriptions and inputs',
      bytes: bytesOf(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
      atMost: 28_000,
    },
    { part: 'Output schemas', bytes: bytesOf((tool) => tool.outputSchema), atMost: 16_000 },
  ];
}
