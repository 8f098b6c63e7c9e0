// A marker says that a program outside the sandbox may be running in a folder. The program's guard
// writes the marker first and removes it last, so a marker with no lease means a killed guard.
// Nothing else writes in that folder until a person or a reboot removes the marker.

import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { MarkerFile } from '../linux/guard/orders.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { readBootId } from '../linux/processes.js';
import { unlessCode } from '../linux/unless.js';
import { parseJson } from '../wire/json.js';

const marker = z.object({
  task_id: z.string(),
  runtime: z.string(),
  created_at: z.string(),
  boot_id: z.string(),
  folder: z.object({ alias: z.string(), root: z.string(), isCopy: z.boolean().optional() }),
});
export type Marker = z.infer<typeof marker>;

export const markerDir = (stateDir: string): string => join(stateDir, 'markers');

const nameOf = (taskId: string): string => `${taskId}.json`;

export const markerFile = (stateDir: string, fields: Omit<Marker, 'boot_id'>): MarkerFile => ({
  path: join(markerDir(stateDir), nameOf(fields.task_id)),
  content: `${JSON.stringify(marker.parse({ ...fields, boot_id: readBootId() }))}\n`,
});

/** The markers that were written since the machine last started. */
export const readMarkers = (stateDir: string): Marker[] =>
  namesIn(stateDir)
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readMarker(join(markerDir(stateDir), name)) ?? [])
    .filter(({ boot_id }) => boot_id === readBootId());

export const removeMarker = (stateDir: string, taskId: string): void =>
  rmSync(join(markerDir(stateDir), nameOf(taskId)), { force: true });

/** Makes the markers' folder, and removes what earlier boots left in it. */
export function prepareMarkers(stateDir: string): void {
  ensurePrivateDir(markerDir(stateDir), 'STATE_UNUSABLE');
  const names = namesIn(stateDir);
  const current = readMarkers(stateDir).map(({ task_id }) => nameOf(task_id));
  for (const name of names.filter((each) => each.endsWith('.json') && !current.includes(each)))
    rmSync(join(markerDir(stateDir), name), { force: true });
}

/** A server without a Bridge of its own may have no state folder, or another user's. */
const namesIn = (stateDir: string): string[] =>
  unlessCode(['ENOENT', 'ENOTDIR', 'EACCES'], () => readdirSync(markerDir(stateDir))) ?? [];

/** A marker is written whole, so only a power cut damages one, and that ends its program too. */
const readMarker = (path: string): Marker | undefined =>
  parseJson(
    marker,
    unlessCode(['ENOENT'], () => readFileSync(path)),
  );
