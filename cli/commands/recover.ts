import type { Command } from 'commander';
import { withBridgeOptions } from '../options.js';
import type { RecoverFlags } from '../recover.js';

const HELP = `
A workdir stays blocked only if the guard of a program outside the sandbox was killed, so that
nothing proves that the program has stopped. This shows what is known, and asks before it frees
the workdir.

Examples:
  serverfs recover app
  serverfs recover app --env-file .env --yes`;

export function addRecoverCommand(program: Command): void {
  withBridgeOptions(program.command('recover'))
    .description('free a workdir that is blocked by an agent that may still be running')
    .argument('<alias>', 'the blocked workdir')
    .option('--yes', 'do not ask, unless a process of the agent is found')
    .addHelpText('after', HELP)
    .action(async (alias: string, flags: RecoverFlags) => {
      const { recover } = await import('../recover.js');
      await recover(alias, flags);
    });
}
