import { closeSync, constants, ftruncateSync, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, ServerFsError } from '../contract/errors.js';
import { agentMode, runtimeName } from '../contract/runtimes.js';
import { tryLock } from '../linux/flock.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import type { BridgeSettings } from '../settings/settings.js';
import { SettingsError } from '../settings/settings-error.js';

const owner = z.object({
  pid: z.int(),
  socketPath: z.string(),
  /** Whether it keeps snapshots. */
  extras: z.boolean(),
  workdirs: z
    .array(
      z.object({
        alias: z.string(),
        root: z.string(),
        agentMode,
        agentRuntimes: z.array(runtimeName).readonly(),
      }),
    )
    .readonly(),
});

/** What a Bridge writes into its lock file, for the processes that want to find it. */
export type Owner = z.infer<typeof owner>;

export interface Claim {
  release(): void;
}

/**
 * Makes this process the one Bridge of the state folder, until it releases the claim or dies.
 * `undefined` if another process owns the folder.
 */
export function claimStateDir(settings: BridgeSettings): Claim | undefined {
  ensurePrivateDir(settings.stateDir, 'STATE_UNUSABLE');
  const path = ownerPath(settings.stateDir);
  const extras = settings.features.has('copies');
  // Parsing drops every setting that the record does not name, the secrets among them.
  const record = JSON.stringify(owner.parse({ ...settings, extras, pid: process.pid }));
  try {
    return lockAndWrite(path, `${record}\n`);
  } catch (error) {
    throw new ServerFsError('STATE_UNUSABLE', `${path} cannot be used: ${messageOf(error)}.`);
  }
}

/** The Bridge that owns the state folder, or that last did. `undefined` if it left no record. */
export function readOwner(stateDir: string): Owner | undefined {
  try {
    return owner.parse(JSON.parse(readFileSync(ownerPath(stateDir), 'utf8')));
  } catch {
    return undefined;
  }
}

/** Servers can share a Bridge only if they serve the same folders. */
export function assertSameWorkdirs(found: Owner, settings: BridgeSettings): void {
  const theirs = describeFolders(found.workdirs);
  if (theirs === describeFolders(settings.workdirs)) return;
  throw new SettingsError(
    `the Bridge in process ${found.pid} owns ${settings.stateDir} with other workdirs (${theirs}). Use the same here, or give this server a folder of its own with --state-dir.`,
  );
}

const describeFolders = (workdirs: Owner['workdirs']): string =>
  workdirs
    .map(({ alias, root }) => `${alias}=${root}`)
    .sort()
    .join(', ');

/** The workdirs in which the owner will refuse tasks that `settings` allow, by alias. */
export const stricterWorkdirs = (found: Owner, settings: BridgeSettings): string[] =>
  settings.workdirs
    .filter((ours) => {
      const theirs = found.workdirs.find(({ alias }) => alias === ours.alias);
      return (
        ours.agentRuntimes.some((runtime) => !theirs?.agentRuntimes.includes(runtime)) ||
        (ours.agentMode === 'workspace-write' && theirs?.agentMode !== 'workspace-write')
      );
    })
    .map(({ alias }) => alias);

/** Whether `settings` ask for private copies, which the owner does not make. */
export const lacksCopies = (found: Owner, settings: BridgeSettings): boolean =>
  settings.features.has('copies') && !found.extras;

function lockAndWrite(path: string, content: string): Claim | undefined {
  const fd = openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
  let claim: Claim | undefined;
  try {
    if (!tryLock(fd)) return undefined;
    ftruncateSync(fd);
    writeSync(fd, content);
    claim = { release: () => closeSync(fd) };
    return claim;
  } finally {
    if (!claim) closeSync(fd);
  }
}

export const ownerPath = (stateDir: string): string => join(stateDir, 'bridge.lock');
