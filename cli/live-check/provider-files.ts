import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type LiveCheck, notDone, passedIf, type Verdict } from '../../runtimes/live-check.js';

/** Reads these settings files now, and returns the comparison to make later. */
export function watchSettings(paths: readonly string[]): () => Verdict {
  const files = paths.map((path) => ({ path, before: readState(path) }));

  return () => {
    if (files.length === 0) return notDone('Where this agent keeps its settings is not known.');
    const compared = files.map((file) => ({ ...file, after: readState(file.path) }));
    return passedIf(
      compared.every(({ before, after }) => before?.sha256 === after?.sha256),
      ...compared.map(({ path, before, after }) => {
        const [was, is] = [describe(before), describe(after)];
        return was === is ? `${path}: still ${is}` : `${path}: was ${was}, now ${is}`;
      }),
    );
  };
}

/** A folder of sessions is named after its project, and `scratchName` is unique to this run. */
export function removeSessions(sessions: LiveCheck['sessions'], scratchName: string): Verdict {
  if ('keptBecause' in sessions) return notDone(sessions.keptBecause);
  const projects = sessions.folder;
  const own = (existsSync(projects) ? readdirSync(projects) : [])
    .filter((name) => name.includes(scratchName))
    .map((name) => join(projects, name));
  if (own.length === 0) return notDone(`No session of this run was found in ${projects}.`);
  for (const folder of own) rmSync(folder, { recursive: true });
  return { status: 'passed', evidence: own };
}

interface FileState {
  readonly sha256: string;
  readonly modified: string;
}

function readState(path: string): FileState | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const sha256 = createHash('sha256').update(readFileSync(path)).digest('hex');
  return { sha256, modified: stats.mtime.toISOString() };
}

const describe = (state: FileState | undefined): string =>
  state ? `sha256 ${state.sha256} (modified ${state.modified})` : 'absent';
