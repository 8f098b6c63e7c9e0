import type { Command } from 'commander';
import { EXAMPLE_RUNTIME } from '../../runtimes/registry.js';
import type { Flags } from '../../settings/flags.js';
import { withServeOptions, withStateOptions } from '../options.js';

export function addServeCommand(program: Command): void {
  const command = program
    .command('serve', { isDefault: true })
    .usage('[options] [[ALIAS=]DIR...]')
    .description('serve folders over MCP, read-only by default (the default command)');
  withStateOptions(withServeOptions(command))
    .addHelpText('after', EXAMPLES)
    .action(async (dirs: string[], flags: Flags) => {
      const { serve } = await import('../serve.js');
      await serve({ ...flags, dirs });
    });
  program
    .usage('[command] [options] [[ALIAS=]DIR...]')
    .addHelpText('after', () => `\nOptions of serve:\n${listOptions(command)}\n${EXAMPLES}`);
}

const EXAMPLES = `
Examples:
  serverfs ~/notes                            read one folder, over stdio
  serverfs app=~/src/app docs=~/docs --write  change two, under these aliases
  serverfs ~/src/app --write --agents ${EXAMPLE_RUNTIME}   also hand tasks to that agent
  serverfs ~/src/app --http 8000              serve http://127.0.0.1:8000/mcp
  serverfs --env-file .env                    take the workdirs from a file`;

const listOptions = ({ options }: Command): string =>
  options.map(({ flags, description }) => `  ${flags.padEnd(22)}${description}`).join('\n');
