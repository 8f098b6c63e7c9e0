import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { toolCaller } from '../../support/mcp-client.js';
import { codexEnvironment } from './codex.js';

/** Starts an installed `serverfs` as a desktop client would, and gives its tools. */
export async function connectInstalled(command: string, args: string[], added = {}) {
  const client = new Client({ name: 'install-test', version: '1' });
  onTestFinished(() => client.close());
  const env = { ...(await codexEnvironment()), ...added };
  await client.connect(new StdioClientTransport({ command, args, env, cwd: '/' }));
  return toolCaller(client);
}
