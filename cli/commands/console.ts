import type { Command } from 'commander';
import type { ConsoleFlags } from '../console.js';
import { withBridgeOptions } from '../options.js';

const HELP = `
Prints the address of a page on 127.0.0.1, and serves it until you press Ctrl+C. The address holds
a token: whoever has it and can reach the port can read every task, and approve as you.

Examples:
  serverfs console
  serverfs console --env-file .env
  serverfs console --port 7420      then, elsewhere: ssh -L 7420:127.0.0.1:7420 SERVER`;

export function addConsoleCommand(program: Command): void {
  withBridgeOptions(program.command('console'))
    .description('watch, approve and apply tasks in a browser')
    .option('--port <port>', 'listen on this port (default: any free one)')
    .addHelpText('after', HELP)
    .action(async (flags: ConsoleFlags) => {
      const { runConsole } = await import('../console.js');
      await runConsole(flags);
    });
}
