import { messageOf } from '../../../contract/errors.js';
import { readEnvironment } from '../../../settings/environment.js';
import { hostInUrl } from '../../../settings/http.js';
import { keyFileIn } from '../../http-key.js';
import { readIfThere } from '../../init/installed.js';
import { INGRESS_UNIT, SERVER_UNIT } from '../../init/units.js';
import { restart } from '../check-units.js';
import { type Finding, failWith, ok, warn } from '../finding.js';
import type { DoctorFlags, Setup } from '../read-setup.js';
import { publicSteps } from './public.js';
import { listTools, type Step, send } from './step.js';
import { tunnelSteps } from './tunnel.js';

/** Takes the steps that a chat's call takes, up to the first that fails. A server on stdio has none. */
export async function followWayIn(setup: Setup, flags: DoctorFlags): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { check, run, remedy, isOffline, onlyWarns } of stepsFor(setup, flags)) {
    if (flags.isBeforeStart && !isOffline) {
      return [...findings, warn(check, 'not tried yet.', 'Take the steps below.')];
    }
    try {
      const seen = await run();
      if (typeof seen !== 'string') return [...findings, seen];
      findings.push(ok(check, seen));
    } catch (error) {
      return [...findings, (onlyWarns ? warn : failWith)(check, messageOf(error), remedy)];
    }
  }
  return findings;
}

function stepsFor({ serve, isOfInit }: Setup, flags: DoctorFlags): Step[] {
  const hasTunnel = !!readEnvironment(flags.envFile).CONTROL_PLANE_TUNNEL_ID;
  if (!serve?.http) return hasTunnel ? [IN_CONTAINERS] : [];

  const { host, port, publicUrl, apiKey } = serve.http;
  const { stateDir, server } = serve;
  const sidecar = isOfInit && server.fileIngress ? [sidecarStep(server.fileIngress.url)] : [];
  if (isOfInit && hasTunnel && !publicUrl) return [...tunnelSteps(flags), ...sidecar];

  const address = `${hostInUrl(host)}:${port}`;
  const key = apiKey ?? readIfThere(keyFileIn(stateDir))?.trim();
  const local = {
    check: 'server',
    run: () => listTools(`http://${address}/mcp`, key),
    remedy: isOfInit ? restart(SERVER_UNIT) : 'Start it, and run the doctor again.',
    // Whoever starts the server by hand may well run the doctor first.
    onlyWarns: !isOfInit,
  };
  return [
    local,
    ...sidecar,
    ...(publicUrl ? publicSteps({ publicUrl, address, stateDir, key }) : []),
  ];
}

const sidecarStep = (url: string): Step => ({
  check: 'attachments',
  async run() {
    const { status } = await send(`${url}/healthz`);
    if (status === 200) return `the sidecar answers at ${url}`;
    throw new Error(`another program answers at ${url}.`);
  },
  remedy: restart(INGRESS_UNIT),
});

const IN_CONTAINERS: Step = {
  check: 'server',
  run: () => Promise.reject(new Error('its containers cannot be reached from here.')),
  remedy: 'Read `docker compose ps` and `docker compose logs openai-tunnel`.',
  onlyWarns: true,
};
