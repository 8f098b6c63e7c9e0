import { readIfThere, unitPath } from '../init/installed.js';
import { TUNNEL_UNIT, UNIT_NAMES } from '../init/units.js';
import { type Finding, fail, warn } from './finding.js';

const REWRITE = 'Run `serverfs init`, and then the systemctl lines that it prints.';

export const restart = (unit: string): string =>
  `Run \`systemctl --user restart ${unit}\`. If that does not help, read \`journalctl --user -u ${unit}\`.`;

/** Finds the units that version 0.9.0 wrote, whichever settings are being checked. */
export function checkUnits(): Finding[] {
  return UNIT_NAMES.flatMap((name) => {
    const text = readIfThere(unitPath(name)) ?? '';
    if (name === TUNNEL_UNIT && /^ExecStart=.* tunnel-client run$/m.test(text)) {
      const detail = `${name} starts a Codex that any local user can drive, with all your keys.`;
      return fail('units', detail, `Run \`systemctl --user stop ${name}\` now. ${REWRITE}`);
    }
    if (!/^RestartPreventExitStatus=2$/m.test(text)) return [];
    const detail = `${name} stays down if a workdir is mounted late, and stops if a task runs out of memory.`;
    return warn('units', detail, `${REWRITE} For a Bridge of your own, repeat \`--print-unit\`.`);
  });
}
