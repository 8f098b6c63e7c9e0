import { z } from 'zod';
import type { AppServer } from './app-server.js';

const configured = z.object({
  config: z.object({ mcp_servers: z.record(z.string(), z.unknown()).nullish() }),
});

/** The `mcp_servers` setting for a thread that is to start none of the user's. */
export async function withoutMcpServers(server: AppServer, cwd: string): Promise<object> {
  const { config } = await server.request('config/read', { cwd }, configured);
  const names = Object.keys(config.mcp_servers ?? {});
  return Object.fromEntries(names.map((name) => [name, { enabled: false }]));
}
