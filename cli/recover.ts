import { lstatSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { clearMarker } from '../bridge/leases/clear-marker.js';
import { type Marker, readMarker, readMarkers } from '../bridge/leases/marker.js';
import { findSuspects, type Suspect } from '../bridge/leases/suspects.js';
import { findWorkdir } from '../contract/policy.js';
import { lockSlot, markerPath } from '../files/lease.js';
import type { Flags } from '../settings/flags.js';
import { findBridge } from './bridge/find-bridge.js';
import { fields, table } from './terminal/layout.js';

export interface RecoverFlags extends Flags {
  readonly yes?: boolean;
}

export async function recover(alias: string, flags: RecoverFlags): Promise<void> {
  const { stateDir, lockDir, workdirs } = findBridge(flags);
  // A marker also blocks a slot that has since been renamed or taken out of use.
  const marked = readMarkers(lockDir).map(({ slot, workdir_alias }) => ({
    slot,
    alias: workdir_alias,
    root: undefined,
  }));
  const known = [...workdirs, ...marked];
  if (known.length === 0) {
    throw new Error(
      `no Bridge has used ${stateDir}. Name the server's with --state-dir, --env-file or --config.`,
    );
  }
  const workdir = findWorkdir(known, alias);

  // A living guard holds this lock, and no new task can start while we do.
  const lease = lockSlot(lockDir, workdir);
  try {
    const path = markerPath(lockDir, workdir.slot);
    if (!lstatSync(path, { throwIfNoEntry: false })) return console.log(`${alias} is not blocked.`);

    const marker = readMarker(lockDir, workdir.slot);
    const suspects = findSuspects(marker?.task_id, workdir.root);
    console.log(`${describeMarker(alias, marker)}\n\n${describeSuspects(suspects)}\n`);
    const needsAsking = !flags.yes || suspects.some(({ isAgents }) => isAgents);
    if (needsAsking && !(await confirm(`Free ${alias} for writing? [y/N] `))) {
      throw new Error(`${alias} stays blocked.`);
    }
    clearMarker(lockDir, workdir.slot);
    console.log(`${alias} is free.`);
  } finally {
    lease.release();
  }
}

const describeMarker = (alias: string, marker: Marker | undefined): string =>
  marker
    ? `${alias} is blocked: nothing proved that this task's agent stopped.\n\n${fields([
        ['Task', marker.task_id],
        ['Runtime', marker.runtime],
        ['Started', marker.created_at],
      ])}`
    : `${alias} is blocked by a recovery marker that cannot be read.`;

function describeSuspects(suspects: readonly Suspect[]): string {
  if (suspects.length === 0) return "No process was found with the task's id, or in the workdir.";
  const rows = suspects.map(({ pid, isAgents, command }) => [
    String(pid),
    isAgents ? 'started by the agent' : 'in the workdir',
    command.join(' ').slice(0, 100),
  ]);
  return `These may still write there. End the agent's first, with kill.\n\n${table([['PID', 'WHY', 'COMMAND'], ...rows])}`;
}

/** No answer, as from an empty stdin, is a no. */
async function confirm(question: string): Promise<boolean> {
  process.stdout.write(question);
  const lines = createInterface({ input: process.stdin });
  const first = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^\s*y(es)?\s*$/i.test(String(first.value));
}
