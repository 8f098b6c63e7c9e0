import type { Command } from 'commander';
import { EXAMPLE_RUNTIME } from '../../runtimes/registry.js';
import type { InitFlags } from '../init/answers.js';
import { collect } from '../options.js';

const POWER_FLAGS = {
  write: 'allow changes',
  hidden: 'show dotfiles',
  git: 'add the git tools',
  binary: 'allow binary downloads and attachments',
  extras: 'add move, copy, diff, undo and private copies',
  cards: 'show tasks as cards in the chat, and count a press on one as yours',
  unattended: 'let the chat start tasks that never ask',
};

export function addInitCommand(program: Command): void {
  const command = program
    .command('init')
    .usage('[options] [[ALIAS=]DIR...]')
    .description('ask a few questions, then write the settings and the systemd user units')
    .argument('[dirs...]', 'the folders to serve. A flag gives its power to all of them');
  for (const [name, description] of Object.entries(POWER_FLAGS)) {
    command.option(`--${name}`, description).option(`--no-${name}`, 'do not');
  }
  command
    .option(
      '--command <name=line>',
      'a line that the chat may run, or `none`; repeat for more',
      collect,
    )
    .option('--agents <names>', 'the agents to hand tasks to, or `none`')
    .option('--approvals <who>', 'who approves what an agent asks: chat or owner')
    .option('--notify-url <url>', 'an ntfy address for notices, or `none`')
    .option('--connect <way>', 'how the chat connects: tunnel, public or local')
    .option('--port <port>', "the server's port on 127.0.0.1 (default: 8000)")
    .option('--public-url <url>', 'with public: the https:// address')
    .option('--password-file <file>', "with public: a file that holds the owner's password")
    .option('--tunnel-id <id>', "with tunnel: the tunnel's id")
    .option('--tunnel-key-file <file>', 'with tunnel: a file that holds the API key')
    .option('--env-file <file>', 'the settings file (default: ~/.config/serverfs/settings.env)')
    .option('--yes', 'ask nothing: take the flags, then the earlier answers, then the defaults')
    .option('--force', 'change files that exist without asking')
    .addHelpText('after', EXAMPLES)
    .action(async (dirs: string[], flags: InitFlags) => {
      const { runInit } = await import('../init/index.js');
      process.exitCode = (await runInit({ ...flags, dirs })) ? 0 : 1;
    });
}

const EXAMPLES = `
Examples:
  serverfs init
  serverfs init ~/src/app --write --agents ${EXAMPLE_RUNTIME} --connect local --yes`;
