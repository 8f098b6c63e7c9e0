import quote from 'shell-quote/quote.js';
import { serverfsCommand, serviceVariables } from '../systemd-unit.js';
import type { Answers } from './answers.js';
import { unitPath } from './installed.js';

interface SetupResult {
  readonly envFile: string;
  readonly units: readonly string[];
  /** Units of an earlier run that these answers no longer need. */
  readonly staleUnits: readonly string[];
  readonly hasPassword: boolean;
}

/** What is left to do, as a numbered list. */
export function nextSteps(answers: Answers, result: SetupResult): string {
  const { envFile, units, staleUnits, hasPassword } = result;
  const { connect, publicUrl, port } = answers;
  const names = units.join(' ');
  const steps = [
    staleUnits.length > 0 &&
      `Stop what is no longer needed:\nsystemctl --user disable --now ${staleUnits.join(' ')} && ${quote(['rm', ...staleUnits.map(unitPath)])}`,
    connect === 'public' &&
      !hasPassword &&
      `Set the password for the consent page:\nserverfs clients password`,
    units.length > 0 &&
      `Start the services, and keep them running after you log out:\nsystemctl --user daemon-reload && systemctl --user enable ${names} && systemctl --user restart ${names} && loginctl enable-linger`,
    connect === 'public' && `Point a TLS proxy for ${publicUrl} at 127.0.0.1:${port}.`,
    units.length > 0 && "Check the chat's way in, from end to end:\nserverfs doctor",
    connect === 'tunnel' &&
      'In ChatGPT, open Plugins > Add custom MCP server. Choose Tunnel, your tunnel, and no authentication.',
    connect === 'public' &&
      `In ChatGPT or claude.ai, add a connector with the URL ${publicUrl}/mcp, and log in with your password.`,
    connect === 'local' &&
      `Add this to your client's MCP servers:\n${clientConfig(answers, envFile)}`,
    'Ask the chat: "List my workdirs."',
  ];
  return steps
    .filter((step) => step !== false)
    .map((step, index) => `${index + 1}. ${step.replaceAll('\n', '\n   ')}`)
    .join('\n');
}

/** A desktop client has a short PATH, so this one is passed on, for the agents and commands. */
function clientConfig({ agents }: Answers, envFile: string): string {
  const withAgents = agents.length > 0 ? ['--agents', agents.join(',')] : [];
  const [command, ...args] = serverfsCommand('--env-file', envFile, ...withAgents);
  const serverfs = { command, args, env: serviceVariables() };
  return JSON.stringify({ mcpServers: { serverfs } }, undefined, 2);
}
