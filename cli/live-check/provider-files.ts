import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type LiveCheck, notDone, passedIf } from '../../runtimes/live-check.js';
import type { Verdict } from '../../runtimes/live-facts.js';

/** Reads these settings files now, and returns the comparison to make later. */
export function watchSettings(paths: readonly string[]): () => Verdict {
  const before = paths.map(stateOf);
  return () => {
    if (paths.length === 0) return notDone('Where this agent keeps its settings is not known.');
    const after = paths.map(stateOf);
    const lines = paths.map((path, index) => {
      const [was, is] = [before[index], after[index]];
      return was === is ? `${path}: still ${is}` : `${path}: was ${was}, now ${is}`;
    });
    return passedIf(isDeepStrictEqual(before, after), ...lines);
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

const stateOf = (path: string): string =>
  existsSync(path)
    ? `sha256 ${createHash('sha256').update(readFileSync(path)).digest('hex')}`
    : 'absent';
