import { type ApprovedClient, listClients, revokeClient } from '../../oauth/approvals.js';
import { hasPassword, setPassword } from '../../oauth/password.js';
import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { hostedPaths } from '../../settings/private-paths.js';
import { SettingsError } from '../../settings/settings-error.js';
import { harmlessLine } from '../../wire/harmless.js';
import { table } from '../terminal/layout.js';
import { createOutput } from '../terminal/output.js';
import { readNewPassword } from './read-password.js';

export interface ClientFlags extends Flags {
  readonly json?: boolean;
  readonly all?: boolean;
}

/** These work on the state folder, so they act at once, whether a server runs or not. */
export const ACTIONS = { password, list, revoke };

const stateDirOf = (flags: Flags): string =>
  hostedPaths(flags, readEnvironment(flags.envFile)).stateDir;

async function password(flags: ClientFlags): Promise<void> {
  const stateDir = stateDirOf(flags);
  await setPassword(stateDir, await readNewPassword());
  console.log(`The password is set, for the server that keeps its state in ${stateDir}.`);
  if (listClients(stateDir).length > 0) {
    console.log('Approved clients keep their access. To end it: serverfs clients revoke --all');
  }
}

function list(flags: ClientFlags): void {
  const stateDir = stateDirOf(flags);
  const clients = listClients(stateDir);
  const password_set = hasPassword(stateDir);
  const rows = clients.map(({ id, name, scopes, approved_at, redirect_uri }) => [
    id,
    name,
    scopes.join(','),
    approved_at.slice(0, 10),
    redirect_uri,
  ]);
  const lines = [
    rows.length > 0
      ? table([['ID', 'NAME', 'SCOPES', 'APPROVED', 'REDIRECT'], ...rows])
      : `No client is approved in ${stateDir}.`,
    ...(password_set ? [] : ['Nobody can log in until you run: serverfs clients password']),
  ];
  createOutput(flags.json).print({ clients, password_set }, lines.join('\n'));
}

function revoke(flags: ClientFlags, typed?: string): void {
  if ((typed === undefined) === !flags.all) {
    throw new SettingsError('name one client to revoke, or pass --all.');
  }
  const stateDir = stateDirOf(flags);
  const clients = listClients(stateDir);
  const chosen = typed === undefined ? clients : [findClient(clients, typed, stateDir)];
  if (chosen.length === 0) console.log(`No client is approved in ${stateDir}.`);
  for (const { id, client_id, name } of chosen) {
    revokeClient(stateDir, client_id);
    console.log(`Revoked ${harmlessLine(name)} (${id}).`);
  }
}

/** A client chooses its own name, so a name never wins over an id. */
function findClient(clients: ApprovedClient[], typed: string, stateDir: string): ApprovedClient {
  const lower = typed.toLowerCase();
  const byId = clients.filter(({ id, client_id }) => id === lower || client_id === typed);
  const found = byId.length > 0 ? byId : clients.filter(({ name }) => name.toLowerCase() === lower);
  const [client] = found;
  if (client && found.length === 1) return client;
  throw new Error(
    client
      ? `${found.length} clients are called ${typed}. Name one by its id: ${found.map(({ id }) => id).join(', ')}.`
      : `no client in ${stateDir} has the id or name ${typed}. See: serverfs clients list`,
  );
}
