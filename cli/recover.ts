import { createInterface } from 'node:readline';
import { findWorkdir } from '../contract/policy.js';
import { type Marker, markedWorkdirs, unblock } from '../leases/blocked.js';
import { findSuspects, type Suspect } from '../leases/suspects.js';
import type { Flags } from '../settings/flags.js';
import { findBridge } from './bridge/find-bridge.js';
import { fields, table } from './terminal/layout.js';

export interface RecoverFlags extends Flags {
  readonly yes?: boolean;
}

export async function recover(alias: string, flags: RecoverFlags): Promise<void> {
  const { stateDir, workdirs } = findBridge(flags);
  // A marker's folder comes first, since the settings may have dropped or changed its alias.
  const known = [...markedWorkdirs(stateDir), ...workdirs];
  if (known.length === 0) {
    throw new Error(
      `no Bridge has used ${stateDir}. Name the server's with --state-dir, --env-file or --config.`,
    );
  }
  const workdir = findWorkdir(known, alias);

  const result = await unblock(stateDir, workdir, async (marker) => {
    const suspects = findSuspects(marker.task_id, marker.folder.root);
    console.log(`${describeMarker(alias, marker)}\n\n${describeSuspects(suspects)}\n`);
    const needsAsking = !flags.yes || suspects.some(({ isAgents }) => isAgents);
    return !needsAsking || confirm(`Free ${alias} for writing? [y/N] `);
  });
  if (result === 'declined') throw new Error(`${alias} stays blocked.`);
  console.log(result === 'freed' ? `${alias} is free.` : `${alias} is not blocked.`);
}

const describeMarker = (alias: string, marker: Marker): string =>
  `${alias} is blocked: nothing proved that this task's agent stopped.\n\n${fields([
    ['Task', marker.task_id],
    ['Runtime', marker.runtime],
    ['Started', marker.created_at],
  ])}`;

function describeSuspects(suspects: readonly Suspect[]): string {
  if (suspects.length === 0) return "No process was found with the task's id, or in the workdir.";
  const rows = suspects.map(({ pid, isAgents, command }) => [
    String(pid),
    isAgents ? 'started by the agent' : 'in the workdir',
    command.join(' ').slice(0, 100),
  ]);
  return `These may still write there. First use kill to end those that belong to the agent.\n\n${table([['PID', 'WHY', 'COMMAND'], ...rows])}`;
}

/** If stdin ends without an answer, the answer is no. */
async function confirm(question: string): Promise<boolean> {
  process.stdout.write(question);
  const lines = createInterface({ input: process.stdin });
  const first = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^\s*y(es)?\s*$/i.test(String(first.value));
}
