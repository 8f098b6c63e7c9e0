import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { onTestFinished } from 'vitest';
import type { LoopbackHost } from './loopback-network.js';

const ENTRY = fileURLToPath(new URL('sidecar-entry.ts', import.meta.url));

/** The sidecar as a process of its own, with settings from `envFile`, until the current test ends. */
export async function startSidecarProcess(envFile: string, { port, ca }: LoopbackHost) {
  const sidecar = execaNode(ENTRY, [JSON.stringify({ envFile, port, ca })], {
    nodeOptions: ['--import', 'tsx'],
    extendEnv: false,
    ipc: false,
    reject: false,
  });
  const stop = () => {
    sidecar.kill();
    return sidecar;
  };
  onTestFinished(async () => {
    await stop();
  });
  const [firstLine] = await once(createInterface(sidecar.stderr), 'line');
  return { url: String(JSON.parse(firstLine).url), stop };
}
