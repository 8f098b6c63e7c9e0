import { text } from 'node:stream/consumers';
import { openApprovals } from '../../oauth/approvals.js';
import {
  type ApprovedClient,
  listClients,
  listRevocable,
  revokeClient,
} from '../../oauth/clients.js';
import { hasPassword, setPassword } from '../../oauth/password.js';
import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { hostedPaths } from '../../settings/private-paths.js';
import { SettingsError } from '../../settings/settings-error.js';
import { harmlessLine } from '../../wire/harmless.js';
import { commandLine } from '../find-settings.js';
import { openTerminal } from '../terminal/ask.js';
import { table } from '../terminal/layout.js';
import { createOutput } from '../terminal/output.js';
import { askPassword } from './ask-password.js';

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
  if (process.stdin.isTTY) {
    const terminal = openTerminal();
    await askPassword(stateDir, terminal).finally(() => terminal.close());
  } else {
    await setPassword(stateDir, await text(process.stdin));
  }
  console.log(`The password is set, for the server that keeps its state in ${stateDir}.`);
  if (listClients(stateDir).length > 0) {
    console.log(
      `Approved clients keep their access. To end it: ${commandLine('clients', 'revoke', '--all')}`,
    );
  }
}

function list(flags: ClientFlags): void {
  const stateDir = stateDirOf(flags);
  const clients = listClients(stateDir);
  const damaged = openApprovals(stateDir).damaged();
  const password_set = hasPassword(stateDir);
  const rows = clients.map(({ id, name, scopes, approved_at, last_used_at, redirect_uri }) => [
    id,
    name,
    scopes.join(',') || '-',
    approved_at.slice(0, 10),
    `${last_used_at.slice(0, 16)}Z`,
    redirect_uri,
  ]);
  const lines = [
    rows.length > 0
      ? table([['ID', 'NAME', 'SCOPES', 'APPROVED', 'LAST USED', 'REDIRECT'], ...rows])
      : `No client is approved in ${stateDir}.`,
    ...damaged.map(
      (path) => `${path} is damaged or cannot be read. Delete it, and connect its client again.`,
    ),
    ...(password_set
      ? []
      : [`Nobody can log in until you run: ${commandLine('clients', 'password')}`]),
  ];
  createOutput(flags.json).print({ clients, password_set, damaged }, lines.join('\n'));
}

function revoke(flags: ClientFlags, typed?: string): void {
  if ((typed === undefined) === !flags.all) {
    throw new SettingsError('name one client to revoke, or pass --all.');
  }
  const stateDir = stateDirOf(flags);
  const chosen = typed === undefined ? listRevocable(stateDir) : findClients(typed, stateDir);
  if (flags.all) openApprovals(stateDir).clear();
  if (chosen.length === 0) console.log(`No client is approved in ${stateDir}.`);
  for (const { id, client_id, name } of chosen) {
    revokeClient(stateDir, client_id);
    console.log(`Revoked ${harmlessLine(name)} (${id}).`);
  }
}

/**
 * A client chooses its own name, so a name never wins over an id. A name also ends the namesakes
 * that the list does not show, such as those that never finished a login.
 */
function findClients(typed: string, stateDir: string): ApprovedClient[] {
  const lower = typed.toLowerCase();
  const all = listRevocable(stateDir);
  const byId = all.filter(({ id, client_id }) => id === lower || client_id === typed);
  if (byId.length > 0) return byId;
  const hasName = ({ name }: ApprovedClient): boolean => name.toLowerCase() === lower;
  const listed = listClients(stateDir).filter(hasName);
  if (listed.length > 1) {
    const ids = listed.map(({ id }) => id).join(', ');
    throw new Error(`${listed.length} clients are called ${typed}. Name one by its id: ${ids}.`);
  }
  const named = all.filter((client) => hasName(client) || client.id === listed[0]?.id);
  if (named.length > 0) return named;
  throw new Error(
    `no client in ${stateDir} has the id or name ${typed}. See: ${commandLine('clients', 'list')}`,
  );
}
