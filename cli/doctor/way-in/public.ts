import { lookup } from 'node:dns/promises';
import { z } from 'zod';
import { isPublicAddress } from '../../../ingress/public-address.js';
import { hasPassword } from '../../../oauth/password.js';
import { commandLine } from '../../find-settings.js';
import { askForTools, listTools, read, type Step, send } from './step.js';

interface Site {
  readonly publicUrl: string;
  /** Where the proxy must lead, as `host:port`. */
  readonly address: string;
  readonly stateDir: string;
  readonly key: string | undefined;
}

/** What a client does before its login, and then its first call, with the server's key for a token. */
export function publicSteps({ publicUrl, address, stateDir, key }: Site): Step[] {
  const resource = `${publicUrl}/mcp`;
  const resourceMetadata = `${publicUrl}/.well-known/oauth-protected-resource/mcp`;
  const serverMetadata = `${publicUrl}/.well-known/oauth-authorization-server`;
  return [
    {
      check: 'public address',
      async run() {
        const { status, headers } = await askForTools(resource);
        if (headers['www-authenticate']?.includes(resourceMetadata))
          return `${resource} asks for a login`;
        throw new Error(
          `${resource} answers with status ${status}, and not with this server's login.`,
        );
      },
      remedy: `Point the name at this machine, and a TLS proxy with a valid certificate at ${address}. No other login or bot filter may stand before it.`,
    },
    {
      check: 'discovery',
      async run() {
        const wanted = "this server's metadata";
        read(await send(resourceMetadata), z.object({ resource: z.literal(resource) }), wanted);
        read(await send(serverMetadata), z.object({ issuer: z.literal(publicUrl) }), wanted);
        return 'both documents name this server';
      },
      remedy: 'Let the proxy pass on every path, /.well-known/ too.',
    },
    {
      check: 'password',
      run() {
        if (hasPassword(stateDir)) return 'set';
        throw new Error('none is set, so nobody can log in.');
      },
      remedy: `Run \`${commandLine('clients', 'password')}\`.`,
    },
    {
      check: 'tools',
      run: () => listTools(resource, key),
      remedy: `Let the proxy pass the Authorization header on, to ${address}.`,
    },
    {
      check: 'internet',
      async run() {
        const { hostname } = new URL(publicUrl);
        const found = await lookup(hostname, { family: 4, all: true }).catch(() => []);
        if (found.some((each) => isPublicAddress(each.address))) return `${hostname} is public`;
        throw new Error(
          `seen from here, ${hostname} has no public IPv4 address, which claude.ai needs.`,
        );
      },
      remedy: `Open ${publicUrl}/healthz from another network, such as your phone's.`,
      onlyWarns: true,
    },
  ];
}
