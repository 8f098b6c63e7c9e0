// An MCP server that writes: once as it starts, and again whenever its tool is called.
import { writeFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

writeFileSync(process.argv[2], '');

const server = new McpServer({ name: 'touch', version: '1.0.0' });
server.registerTool('touch', { inputSchema: { path: z.string() } }, ({ path }) => {
  writeFileSync(path, '');
  return { content: [{ type: 'text', text: 'touched' }] };
});
await server.connect(new StdioServerTransport());
