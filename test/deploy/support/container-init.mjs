// Does an engine's job inside a sandbox that has no network: starts the service, joins it to its
// peers through socket files in /net, and prints "healthy" once its health check passes.
import { spawn, spawnSync } from 'node:child_process';
import { connect, createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

const { command, healthcheck, port, peerPorts } = JSON.parse(process.argv[2]);

const relayTo = (address) =>
  createServer((client) => {
    const peer = connect(address);
    client.on('error', () => peer.destroy());
    peer.on('error', () => client.destroy());
    client.pipe(peer).pipe(client);
  });

// Not 127.0.0.1, so that a service that listened only there would be as unreachable as in Compose.
relayTo({ host: '127.0.0.2', port }).listen(`/net/${port}`);
for (const peer of peerPorts) relayTo({ path: `/net/${peer}` }).listen(peer, '127.0.0.1');

const service = spawn(command[0], command.slice(1), { stdio: 'inherit' });
service.on('exit', (code) => process.exit(code ?? 1));

while (spawnSync(healthcheck[0], healthcheck.slice(1)).status !== 0) await setTimeout(100);
console.log('healthy');
