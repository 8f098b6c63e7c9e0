import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { RuntimeName } from '../../contract/runtimes.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { notDone, type Outcome, passedIf } from './finding.js';

/** Where a runtime keeps the user's settings and sessions, found as the runtime finds it. */
export function providerHome(runtime: RuntimeName, { agentEnv, runtimes }: BridgeSettings): string {
  const home = agentEnv.HOME || homedir();
  switch (runtime) {
    case 'codex':
      return runtimes.codex?.home || agentEnv.CODEX_HOME || join(home, '.codex');
    case 'claude':
      return agentEnv.CLAUDE_CONFIG_DIR || join(home, '.claude');
    case 'qoder':
      return (
        agentEnv.QODER_CONFIG_DIR ||
        join(agentEnv.QODER_CLI_HOME || home, agentEnv.QODER_CONFIG_DIR_NAME || '.qoder')
      );
  }
}

/** Reads the user, project and local settings now, and returns the comparison to make later. */
export function watchSettings(runtime: RuntimeName, home: string, project: string): () => Outcome {
  const names =
    runtime === 'codex'
      ? ['config.toml', 'rules/default.rules']
      : ['settings.json', 'settings.local.json'];
  const files = [home, join(project, `.${runtime}`)]
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .map((path) => ({ path, before: readState(path) }));

  return () => {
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

/** Claude and Qoder name a session's folder after its project, and `scratchName` is unique. */
export function removeSessions(runtime: RuntimeName, home: string, scratchName: string): Outcome {
  if (runtime === 'codex') {
    return notDone(`Codex indexes its sessions, so those of this run stay in ${home}.`);
  }
  const projects = join(home, 'projects');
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
