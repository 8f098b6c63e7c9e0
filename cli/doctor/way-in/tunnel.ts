import { z } from 'zod';
import type { Flags } from '../../../settings/flags.js';
import { SERVER_UNIT, TUNNEL_UNIT } from '../../init/units.js';
import { planTunnel, TUNNELS_PAGE, type TunnelLaunch } from '../../tunnel.js';
import { restart } from '../check-units.js';
import { type Finding, fail, warn } from '../finding.js';
import { listTools, type Reply, read, type Step, send } from './step.js';

export function tunnelSteps(flags: Flags): Step[] {
  const plan = (): TunnelLaunch => planTunnel(flags);
  const askClient = (path: string): Promise<Reply> =>
    send(`http://localhost${path}`, { socketPath: plan().healthSocket });
  return [
    {
      check: 'tunnel client',
      run: () => plan().program,
      remedy: 'Run `serverfs init`.',
      isOffline: true,
    },
    {
      check: 'server',
      run() {
        const { MCP_SERVER_URL = '', MCP_EXTRA_HEADERS = '' } = plan().env;
        return listTools(MCP_SERVER_URL, /Bearer +([^\s,]+)/i.exec(MCP_EXTRA_HEADERS)?.[1]);
      },
      remedy: restart(SERVER_UNIT),
    },
    {
      check: 'tunnel health',
      async run() {
        const { status, body } = await askClient('/readyz');
        if (status !== 200) throw new Error(`the client is not ready: ${body.slice(0, 200)}`);
        return 'the client is ready';
      },
      remedy: restart(TUNNEL_UNIT),
    },
    {
      // A client is ready even while OpenAI refuses its key.
      check: 'tunnel',
      run: async () => describePolling(await askClient('/health/control-plane')),
      remedy: `Check this machine's network and proxy, and read \`journalctl --user -u ${TUNNEL_UNIT}\`.`,
    },
  ];
}

const polling = z.object({
  status: z.string(),
  reason_code: z.string().optional(),
  details: z.object({ http_status: z.number().optional() }).optional(),
});

function describePolling(reply: Reply): string | Finding {
  if (reply.status === 404) {
    const remedy = `Download a newer one from ${TUNNELS_PAGE}.`;
    return warn('tunnel', 'this client is too old to say whether it reaches OpenAI.', remedy);
  }
  const { status, reason_code, details } = read(reply, polling, "the client's health");
  if (status === 'ok') return 'OpenAI answers the client';
  if (status !== 'degraded') {
    return warn('tunnel', "OpenAI's first answer has yet to come.", 'Try again in 30 seconds.');
  }
  const code = details?.http_status ?? 0;
  if (![401, 403, 404].includes(code)) {
    throw new Error(`the client does not reach OpenAI (${code || reason_code}).`);
  }
  return fail(
    'tunnel',
    `OpenAI refuses the key or the tunnel's id (status ${code}).`,
    'Give `serverfs init` the id, and a runtime key of the same organization with Tunnels Read and Use.',
  );
}
