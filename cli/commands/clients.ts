import type { Command } from 'commander';
import type { ClientFlags } from '../clients/index.js';
import { withStateOptions } from '../options.js';

export function addClientsCommand(program: Command): void {
  const clients = program
    .command('clients')
    .description("set the owner's password, and list or revoke OAuth clients")
    .configureHelp({ showGlobalOptions: true })
    .addHelpText('after', examples(...Object.values(EXAMPLES).flat()));
  withStateOptions(clients);

  const add = (action: keyof typeof EXAMPLES, description: string): Command =>
    clients
      .command(action, { isDefault: action === 'list' })
      .description(description)
      .addHelpText('after', examples(...EXAMPLES[action]))
      .action(async function (this: Command) {
        const { ACTIONS } = await import('../clients/index.js');
        await ACTIONS[action](this.optsWithGlobals<ClientFlags>(), this.args[0]);
      });

  add('password', 'set the password that the consent page asks for, typed or from stdin');
  add('list', 'list the approved clients (the default)').option('--json', 'print JSON');
  add('revoke', "end a client's access at once")
    .argument('[client]', 'its id or its name, as the list shows them')
    .option('--all', 'revoke every client');
}

const EXAMPLES = {
  password: ['password', 'password --env-file .env < password.txt'],
  list: ['list'],
  revoke: ['revoke 3fa9c2d1', 'revoke --all'],
};

const examples = (...lines: string[]): string =>
  ['\nExamples:', ...lines.map((line) => `  serverfs clients ${line}`)].join('\n');
