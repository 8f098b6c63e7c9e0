import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { WORKDIR_SLOTS } from '../../contract/limits.js';
import { markerPath } from '../../files/lease.js';
import type { MarkerFile } from '../../linux/guard/orders.js';
import { readBootId } from '../../linux/processes.js';
import { timestamp } from '../../persistence/sql.js';
import type { NewTask } from '../../persistence/task-row.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { canonicalJson } from '../tasks/text.js';

const marker = z.object({
  slot: z.int(),
  task_id: z.string(),
  runtime: z.string(),
  workdir_alias: z.string(),
  created_at: z.string(),
  /** Absent from the markers of the Python ServerFS. */
  boot_id: z.string().optional(),
});
/** Says that an agent may be running in a workdir. While it exists, nothing else writes there. */
export type Marker = z.infer<typeof marker>;

/** Holds the task's id in an agent's environment, so that its stray processes can be recognised. */
export const TASK_VARIABLE = 'SERVERFS_TASK_ID';

export const ALL_SLOTS = Array.from({ length: WORKDIR_SLOTS }, (_, index) => index + 1);

/** The marker for a task's guard to write before it starts the agent, and to remove after. */
export function describeMarker(settings: BridgeSettings, task: NewTask): MarkerFile {
  const now = timestamp();
  const content = canonicalJson({
    schema_version: 1,
    slot: task.workdir_slot,
    task_id: task.task_id,
    runtime: task.runtime,
    workdir_alias: task.workdir_alias,
    correlation_id: task.correlation_id,
    // The marker is older than the session, whose ids are in the database.
    native_session_id: null,
    native_turn_id: null,
    created_at: now,
    updated_at: now,
    boot_id: readBootId(),
  });
  return {
    path: markerPath(settings.lockDir, task.workdir_slot),
    content: `${content}\n`,
    gid: settings.allowedPeerGid,
  };
}

/** `undefined` if there is none, or if it cannot be understood. Such a one still blocks. */
export function readMarker(lockDir: string, slot: number): Marker | undefined {
  try {
    return { ...marker.parse(JSON.parse(readFileSync(markerPath(lockDir, slot), 'utf8'))), slot };
  } catch {
    return undefined;
  }
}

export const readMarkers = (lockDir: string): Marker[] =>
  ALL_SLOTS.flatMap((slot) => readMarker(lockDir, slot) ?? []);
