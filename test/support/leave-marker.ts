import { writeFileSync } from 'node:fs';
import { markerFile, prepareMarkers } from '../../leases/marker.js';

/** Leaves what a killed guard does, and gives the marker's path. */
export function leaveMarker(stateDir: string, folder, task_id = 'agt_1') {
  prepareMarkers(stateDir);
  const fields = { task_id, runtime: 'codex', created_at: '2026-01-02T03:04:05.000000Z', folder };
  const { path, content } = markerFile(stateDir, fields);
  writeFileSync(path, content);
  return path;
}
