import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { askVersionAlone, type Confine } from '../../actors/probe-job.js';
import type { RuntimeEntry } from '../../contract/runtimes.js';
import { removeTree } from '../../files/remove-tree.js';
import { loadRuntimes } from '../../runtimes/load-runtimes.js';
import { Sandboxes } from '../../sandbox/sandboxes.js';
import { confineWithoutWorkdir } from '../../sandbox/without-workdir.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';
import { createLog } from '../log.js';
import { type Finding, fail, failWith, ok } from './finding.js';

/** The sandboxes get a state folder of their own, so that `doctor` changes nothing in the real one. */
export async function probeRuntimes(given: BridgeSettings): Promise<RuntimeEntry[]> {
  const settings = { ...given, stateDir: mkdtempSync(join(tmpdir(), 'serverfs-doctor-')) };
  const sandboxes = new Sandboxes(settings, createLog('ERROR'));
  try {
    return await Promise.all(
      [...(await loadRuntimes(settings))].map(async ([name, runtime]) => {
        const confine: Confine = (scope) =>
          confineWithoutWorkdir({ settings, sandboxes }, scope, name);
        return { name, ...(await runtime.probe(askVersionAlone(confine))) };
      }),
    );
  } finally {
    await removeTree(settings.stateDir);
  }
}

export function checkRuntimes(
  entries: readonly RuntimeEntry[],
  workdirs: readonly AgentWorkdir[],
): Finding[] {
  const wanted = new Set(workdirs.flatMap(({ agentRuntimes }) => agentRuntimes));
  return [...wanted].map((name) => {
    const entry = entries.find((each) => each.name === name);
    if (!entry) {
      const detail = 'the running Bridge does not have it enabled.';
      return fail(name, detail, 'Restart the Bridge with these settings.');
    }
    if (entry.available) return ok(name, entry.version ?? 'available');
    const remedy = `Install it, or give its path in SERVERFS_${name.toUpperCase()}_BIN.`;
    return failWith(name, entry.detail ?? 'it is not available.', remedy);
  });
}
