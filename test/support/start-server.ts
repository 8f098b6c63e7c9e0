import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { launchServer, type ServerOptions } from './mcp-client.js';
import { type ProcessOptions, spawnServerFs } from './server-process.js';

/** A server and its client, closed when the current test ends. */
export async function startServer(args: string[], options?: ServerOptions) {
  const server = await launchServer(args, options);
  onTestFinished(async () => {
    await server.close();
  });
  return server;
}

/** Any `serverfs` command, stopped when the current test ends. */
export function startServerFs(args: string[], options?: ProcessOptions) {
  const command = spawnServerFs(args, options);
  onTestFinished(async () => {
    await command.stop();
  });
  return command;
}

/** Runs a `serverfs` command to its end, with nothing on stdin. `lines` are those of stderr. */
export async function runServerFs(args: string[], options?: ProcessOptions) {
  const { child, exited, lines, logs } = startServerFs(args, options);
  child.stdin.end();
  const [stdout, { code }] = await Promise.all([text(child.stdout), exited]);
  return { code, stdout, lines, logs };
}
