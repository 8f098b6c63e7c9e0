import { readIfThere, unitPath } from '../init/installed.js';
import { TUNNEL_UNIT } from '../init/units.js';
import { type Finding, fail } from './finding.js';

export const restart = (unit: string): string =>
  `Run \`systemctl --user restart ${unit}\`. If that does not help, read \`journalctl --user -u ${unit}\`.`;

/** Finds the tunnel's unit that version 0.9.0 wrote, whichever settings are being checked. */
export function checkUnits(): Finding[] {
  if (!/^ExecStart=.* tunnel-client run$/m.test(readIfThere(unitPath(TUNNEL_UNIT)) ?? ''))
    return [];
  const detail = `${TUNNEL_UNIT} starts a Codex that any local user can drive, with all your keys.`;
  const remedy = `Run \`systemctl --user stop ${TUNNEL_UNIT}\` now. Run \`serverfs init\`, and then the systemctl lines that it prints.`;
  return [fail('units', detail, remedy)];
}
