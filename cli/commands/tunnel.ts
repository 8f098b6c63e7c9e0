import type { Command } from 'commander';
import type { Flags } from '../../settings/flags.js';
import { withEnvFileOption } from '../options.js';

const HELP = `
The client gets only the tunnel's own settings, starts no Codex and opens no port.

Examples:
  serverfs tunnel`;

export function addTunnelCommand(program: Command): void {
  withEnvFileOption(program.command('tunnel'))
    .description("run OpenAI's tunnel client, as `serverfs init` has set it up")
    .addHelpText('after', HELP)
    .action(async (flags: Flags) => {
      const { runTunnel } = await import('../tunnel.js');
      process.exitCode = await runTunnel(flags);
    });
}
