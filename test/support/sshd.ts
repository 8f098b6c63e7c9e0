import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratch, writeFiles } from './scratch.js';

/** A real sshd on loopback, with made-up keys. The client that it gives reads nothing of this machine's. */
export async function startSshd() {
  const folder = scratch();
  const at = (name: string) => join(folder, name);
  for (const key of ['host', 'user']) {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', at(key)]);
  }
  writeFiles(folder, {
    sshd_config: `HostKey ${at('host')}\nAuthorizedKeysFile ${at('user.pub')}\nStrictModes no
      PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nSetEnv HOME=${folder}\n`,
    known_hosts: `test ${readFileSync(at('host.pub'), 'utf8')}`,
    ssh_config: `HostKeyAlias test\nUserKnownHostsFile ${at('known_hosts')}\nGlobalKnownHostsFile /dev/null
      IdentityFile ${at('user')}\nIdentitiesOnly yes\nIdentityAgent none\n`,
  });
  // Root's sshd needs this empty folder, which its service would make.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });

  // One sshd for each connection, as inetd starts it, so that no port has to be guessed.
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const args = ['-i', '-e', '-f', at('sshd_config')];
    const sshd = spawn('/usr/sbin/sshd', args, { env: {}, stdio: [socket, socket, 'ignore'] });
    sshd.once('exit', () => socket.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as { port: number };
  return {
    at,
    urlOf: (path: string) => `ssh://${userInfo().username}@127.0.0.1:${port}${path}`,
    sshCommand: `ssh -F ${at('ssh_config')}`,
  };
}
