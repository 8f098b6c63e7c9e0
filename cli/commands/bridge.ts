import type { Command } from 'commander';
import { EXAMPLE_RUNTIME } from '../../runtimes/registry.js';
import type { Flags } from '../../settings/flags.js';
import { withBridgeOptions, withWorkdirOptions } from '../options.js';

export function addBridgeCommand(program: Command): void {
  const command = program
    .command('bridge')
    .usage('[options] [[ALIAS=]DIR...]')
    .description('run the Agent Bridge alone, so that tasks outlive the MCP server');
  withBridgeOptions(withWorkdirOptions(command))
    .option('--print-unit', 'print a systemd user unit that runs this command, and exit')
    .addHelpText('after', EXAMPLES)
    .action(async (dirs: string[], flags: Flags & { readonly printUnit?: boolean }) => {
      if (flags.printUnit) {
        const { printUnit } = await import('../bridge/print-unit.js');
        return printUnit({ ...flags, dirs });
      }
      const { runBridge } = await import('../bridge/run-bridge.js');
      return runBridge({ ...flags, dirs });
    });
}

const EXAMPLES = `
Examples:
  serverfs bridge --env-file .env                   beside Compose, from the same file
  serverfs bridge --config config.json              from a JSON config
  serverfs bridge ~/src/app --write --agents ${EXAMPLE_RUNTIME}  for servers started with the same DIR
  serverfs bridge --env-file .env --print-unit \\
    > ~/.config/systemd/user/serverfs-agent-bridge.service`;
