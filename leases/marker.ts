// A marker says that an agent may be running in a workdir. While it exists, nothing else writes
// there. A task's guard writes it before it starts the agent, and removes it once the agent is gone.
import { lstatSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { slotName } from '../contract/limits.js';
import { readBootId } from '../linux/processes.js';
import { ALL_SLOTS, type LockName, lockPath } from './lock-file.js';

const marker = z.object({
  slot: z.int(),
  task_id: z.string(),
  runtime: z.string(),
  workdir_alias: z.string(),
  created_at: z.string(),
  /** Absent from the markers of the Python ServerFS. */
  boot_id: z.string().optional(),
});
export type Marker = z.infer<typeof marker>;

/** What a marker says of its task. */
export interface MarkedTask {
  readonly task_id: string;
  readonly runtime: string;
  readonly correlation_id: string | null;
}

export const markerDir = (lockDir: string): string => join(lockDir, 'active');

export const markerPath = (lockDir: string, slot: number): string =>
  join(markerDir(lockDir), slotName(slot));

export const clearedMarkerPath = (lockDir: string, slot: number): string =>
  `${lockPath(lockDir, slot)}.cleared`;

/** The file's content: one line of JSON with sorted keys, as every release has written it. */
export function formatMarker({ slot, alias }: LockName, task: MarkedTask, now: string): string {
  const fields = {
    boot_id: readBootId(),
    correlation_id: task.correlation_id,
    created_at: now,
    // The marker is written before the provider's session exists. The database has these ids.
    native_session_id: null,
    native_turn_id: null,
    runtime: task.runtime,
    schema_version: 1,
    slot,
    task_id: task.task_id,
    updated_at: now,
    workdir_alias: alias,
  };
  return `${JSON.stringify(fields)}\n`;
}

/** Anything at the marker's path counts, even if it cannot be read. */
export const hasMarker = (lockDir: string, slot: number): boolean =>
  lstatSync(markerPath(lockDir, slot), { throwIfNoEntry: false }) !== undefined;

/** `undefined` if there is no marker, or if it cannot be read. */
export function readMarker(lockDir: string, slot: number): Marker | undefined {
  try {
    // Most slots have no marker, and checking first is much faster than catching an error.
    if (!hasMarker(lockDir, slot)) return undefined;
    return { ...marker.parse(JSON.parse(readFileSync(markerPath(lockDir, slot), 'utf8'))), slot };
  } catch {
    return undefined;
  }
}

export const readMarkers = (lockDir: string): Marker[] =>
  ALL_SLOTS.flatMap((slot) => readMarker(lockDir, slot) ?? []);

/**
 * Frees a workdir whose guard did not. The marker is renamed instead of deleted, so that recovery
 * can still tell that nobody saw the agent stop.
 */
export function clearMarker(lockDir: string, slot: number): void {
  rmSync(clearedMarkerPath(lockDir, slot), { recursive: true, force: true });
  renameSync(markerPath(lockDir, slot), clearedMarkerPath(lockDir, slot));
}
