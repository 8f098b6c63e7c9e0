import type { Command } from 'commander';
import { EXAMPLE_RUNTIME, RUNTIME_NAMES } from '../../runtimes/registry.js';
import type { LiveFlags } from '../live-check/index.js';
import { withBridgeOptions, withServeOptions } from '../options.js';

export function addDoctorCommand(program: Command): void {
  const command = program
    .command('doctor')
    .usage('[options] [[ALIAS=]DIR...]')
    .description('check the set-up that serve or bridge would have, and say how to mend it');
  withBridgeOptions(withServeOptions(command))
    .option('--json', 'print the report as JSON')
    .option('--live', 'instead, run three short tasks on your account, one on its default model')
    .option('--runtime <name>', `with --live: one of ${RUNTIME_NAMES.join(', ')}`)
    .option('--model <id>', 'with --live: the model for the other two tasks')
    .addHelpText('after', EXAMPLES)
    .action(async (dirs: string[], flags: LiveFlags & { readonly live?: boolean }) => {
      if (!flags.live && (flags.runtime ?? flags.model) !== undefined) {
        command.error('--runtime and --model go with --live.');
      }
      const passed = flags.live
        ? await (await import('../live-check/index.js')).runLive({ ...flags, dirs })
        : await (await import('../doctor/index.js')).runDoctor({ ...flags, dirs });
      process.exitCode = passed ? 0 : 1;
    });
}

const EXAMPLES = `
Examples:
  serverfs doctor                                         what init set up, from end to end
  serverfs doctor ~/src/app --write --agents ${EXAMPLE_RUNTIME}        with the arguments of serve
  serverfs doctor --env-file .env                         a Compose deployment, from the host
  serverfs doctor --config config.json --json             a Bridge, for a script to read
  serverfs doctor --live --runtime ${EXAMPLE_RUNTIME} --model ID       your real account; may cost money`;
