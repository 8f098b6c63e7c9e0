import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { scratch } from '../../support/scratch.js';
import { CHECKOUT } from './checkout.js';

export const TUNNEL = 'CONTROL_PLANE_TUNNEL_ID=tunnel_test\nCONTROL_PLANE_API_KEY=tunnel-secret\n';

export const WITH_AGENTS = ['-f', 'compose.yml', '-f', 'compose.agent.yml'];
export const WITH_INGRESS = ['--profile', 'file-ingress'];

/** What the real Compose makes of our files beside this `.env`. It needs no engine. */
export async function renderCompose(dotEnv: string, flags: string[] = []) {
  const cwd = scratch({ '.env': dotEnv });
  for (const name of ['compose.yml', 'compose.agent.yml', '.empty']) {
    cpSync(join(CHECKOUT, name), join(cwd, name), { recursive: true });
  }
  const { stdout, stderr } = await execa(
    'docker-compose',
    [...flags, 'config', '--format', 'json'],
    { cwd, extendEnv: false, env: { PATH: process.env.PATH, HOME: cwd } },
  );
  const { services, networks } = JSON.parse(stdout);
  return {
    folder: cwd,
    warnings: stderr,
    networks,
    server: services['serverfs-mcp'],
    sidecar: services['serverfs-file-ingress'],
    tunnel: services['openai-tunnel'],
  };
}

/** The variables that a container really gets: Compose shows an unset one as null. */
export const environmentOf = (service): Record<string, string> =>
  Object.fromEntries(
    Object.entries<string>(service.environment).filter(([, value]) => value !== null),
  );
