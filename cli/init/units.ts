import { bridgeUnit, serverfsCommand, serviceUnit, serviceVariables } from '../systemd-unit.js';
import type { Answers } from './answers.js';
import { needsIngress } from './variables.js';

export const SERVER_UNIT = 'serverfs.service';
export const BRIDGE_UNIT = 'serverfs-agent-bridge.service';
export const INGRESS_UNIT = 'serverfs-ingress.service';
export const TUNNEL_UNIT = 'serverfs-tunnel.service';

export const UNIT_NAMES = [BRIDGE_UNIT, INGRESS_UNIT, SERVER_UNIT, TUNNEL_UNIT];

/** The text of each systemd user unit that these answers need. A local client starts its own server. */
export function unitsFor(answers: Answers, envFile: string): Record<string, string> {
  if (answers.connect === 'local') return {};
  const variables = serviceVariables();
  const run = (...args: string[]): string[] => serverfsCommand(...args, '--env-file', envFile);
  const hasBridge = answers.agents.length > 0;
  return {
    ...(hasBridge && { [BRIDGE_UNIT]: bridgeUnit(run('bridge'), variables) }),
    ...(needsIngress(answers) && {
      [INGRESS_UNIT]: serviceUnit('ServerFS attachment sidecar', run('ingress'), variables),
    }),
    [SERVER_UNIT]: serviceUnit('ServerFS', run('serve', '--http', String(answers.port)), variables),
    ...(answers.connect === 'tunnel' && {
      [TUNNEL_UNIT]: serviceUnit("OpenAI's tunnel client for ServerFS", run('tunnel'), variables),
    }),
  };
}
