import { homedir } from 'node:os';
import { execa } from 'execa';
import type { Environment } from '../../contract/environment.js';
import { userFiles } from '../agent-sdk/user-files.js';
import type { RuntimeSettings } from '../definition.js';
import { LISTING_TIMEOUT_MS, type LiveCheck, notDone, type Verdict } from '../live-check.js';
import { qoderFolder } from './definition.js';

export function createLiveCheck({ bin }: RuntimeSettings, env: Environment): LiveCheck {
  const home = qoderFolder(env.HOME || homedir(), env);
  return {
    ...userFiles(home, '.qoder'),
    mayRefuseDefaultModel: true,
    ownListing: {
      title: 'The ids are in qodercli --list-models',
      async compare(ids, cwd) {
        const { failed, stdout } = await execa(bin, ['--list-models'], {
          cwd,
          env,
          extendEnv: false,
          stdin: 'ignore',
          timeout: LISTING_TIMEOUT_MS,
          reject: false,
        });
        return failed ? notDone('The command failed. Run it to see why.') : findIds(ids, stdout);
      },
    },
  };
}

/** Qoder's table cuts long ids, so a missing one proves nothing. */
function findIds(ids: readonly string[], table: string): Verdict {
  const words = new Set(table.split(/[\s|│]+/));
  const missing = ids.filter((id) => !words.has(id));
  if (missing.length === 0) return { status: 'passed', evidence: [`All ${ids.length} are there.`] };
  return notDone(`Compare these by eye, since it cuts long ids: ${missing.join(', ')}`);
}
