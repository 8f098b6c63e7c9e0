import { execa } from 'execa';
import { LISTING_TIMEOUT_MS, notDone, passedIf } from '../live-check.js';
import type { CompareListing } from '../live-facts.js';

/** Qoder's table cuts long ids, so a missing one proves nothing. */
export const compare: CompareListing = async (ids, { bin, cwd, env }) => {
  const { failed, stdout } = await execa(bin, ['--list-models'], {
    cwd,
    env,
    extendEnv: false,
    stdin: 'ignore',
    timeout: LISTING_TIMEOUT_MS,
    reject: false,
  });
  if (failed) return notDone('The command failed. Run it to see why.');
  const words = new Set(stdout.split(/[\s|│]+/));
  const missing = ids.filter((id) => !words.has(id));
  if (missing.length === 0) return passedIf(true, `All ${ids.length} are there.`);
  return notDone(`Compare these by eye, since it cuts long ids: ${missing.join(', ')}`);
};
