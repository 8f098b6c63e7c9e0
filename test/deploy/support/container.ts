import { createServer, request } from 'node:http';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { listenOnLoopback } from '../../support/listen.js';
import { scratch } from '../../support/scratch.js';
import { environmentOf } from './compose.js';
import type { Image } from './image.js';

const INIT = fileURLToPath(new URL('container-init.mjs', import.meta.url));
const NODE_PREFIX = dirname(dirname(process.execPath));
const BASE_IMAGE = ['/usr', '/bin', '/lib', '/lib64', '/etc/nsswitch.conf', NODE_PREFIX];

/**
 * Runs rendered Compose services under bubblewrap, which needs no engine: each with its own user,
 * mounts and environment, a read-only root, and a network that holds only its peers.
 */
export function composeProject(image: Image) {
  const net = scratch({ hosts: '127.0.0.1 localhost serverfs-file-ingress\n' });

  /** Resolves once the service's own health check passes. */
  async function start(service, port: number, peerPorts: number[] = []) {
    const [uid, gid] = service.user.split(':');
    const command = [...image.entrypoint!, ...service.command];
    const healthcheck = service.healthcheck.test.slice(1);
    const sandbox = execa(
      'bwrap',
      [
        ['--unshare-all', '--unshare-user', '--die-with-parent', '--uid', uid, '--gid', gid],
        ['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
        BASE_IMAGE.map((path) => ['--ro-bind-try', path, path]),
        ['--ro-bind', join(image.root, image.workdir), image.workdir, '--chdir', image.workdir],
        (service.volumes ?? []).map(({ type, source, target, read_only: readOnly }) => [
          readOnly ? '--ro-bind' : '--bind',
          type === 'volume' ? scratch() : source,
          target,
        ]),
        ['--bind', net, '/net', '--ro-bind', join(net, 'hosts'), '/etc/hosts'],
        ['--ro-bind', INIT, '/init.mjs', '--remount-ro', '/', '--clearenv'],
        // An engine gives a user with no passwd entry this home.
        Object.entries({
          HOME: '/',
          PATH: `${dirname(process.execPath)}:/usr/bin`,
          ...environmentOf(service),
        }).map((variable) => ['--setenv', ...variable]),
        ['node', '/init.mjs', JSON.stringify({ command, healthcheck, port, peerPorts })],
      ].flat(2),
      { reject: false },
    );
    onTestFinished(async () => {
      sandbox.kill();
      await sandbox;
    });
    const healthy = new Promise<void>((resolve) => sandbox.stdout.once('data', () => resolve()));
    const ended = await Promise.race([healthy, sandbox]);
    if (ended) throw new Error(`The service ended: ${ended.stderr || ended.shortMessage}`);
  }

  /** A loopback URL whose requests arrive as the tunnel client's do, addressed to `serverUrl`. */
  async function tunnelTo(serverUrl: string) {
    const { host, port, pathname } = new URL(serverUrl);
    const tunnel = createServer((incoming, outgoing) => {
      const { method, url: path } = incoming;
      const headers = { ...incoming.headers, host };
      const forwarded = request({ socketPath: join(net, port), method, path, headers }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
      );
      incoming.pipe(forwarded).on('error', () => outgoing.destroy());
    });
    return `http://127.0.0.1:${await listenOnLoopback(tunnel)}${pathname}`;
  }

  return { start, tunnelTo };
}
