import { closeSync, openSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  DEFAULT_INHERITED_ENV_VARS,
  StdioClientTransport,
} from '@modelcontextprotocol/sdk/client/stdio.js';
import { toolCaller } from '../test/support/mcp-client.js';

export const PEER = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/server-filesystem/dist/index.js',
);

export type Server = Awaited<ReturnType<typeof connectTo>>;
export type Caller = Pick<Server, 'call'>;

/** Starts a Node program with only `env`, and connects the official client to its stdio. */
export async function connectTo(script: string, args: string[], env: { HOME: string }) {
  const unset = Object.fromEntries(DEFAULT_INHERITED_ENV_VARS.map((name) => [name, undefined]));
  // Through a pipe, the client would read one side's log while it times the other.
  const logFile = join(env.HOME, 'stderr.log');
  const stderr = openSync(logFile, 'w');
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [script, ...args],
    env: { ...unset, ...env },
    cwd: env.HOME,
    stderr,
  });
  const client = new Client({ name: 'serverfs-bench', version: '1' });
  try {
    await client.connect(transport);
  } catch (cause) {
    throw new Error(`${script} did not start: ${readFileSync(logFile, 'utf8')}`, { cause });
  } finally {
    closeSync(stderr);
  }

  return {
    client,
    home: env.HOME,
    call: toolCaller(client as never).call,
    /** Resident memory in MB: `VmRSS` is the present amount, and `VmHWM` the most so far. */
    memory(field: 'VmRSS' | 'VmHWM') {
      const status = readFileSync(`/proc/${transport.pid}/status`, 'utf8');
      return (Number(new RegExp(`${field}:\\s*(\\d+) kB`).exec(status)![1]) * 1024) / 1e6;
    },
  };
}
