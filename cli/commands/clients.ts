import type { Command } from 'commander';
import type { ClientFlags } from '../clients/index.js';
import { withStateOptions } from '../options.js';
import { addGroup } from './group.js';

export function addClientsCommand(program: Command): void {
  const [clients, add] = addGroup(program, {
    name: 'clients',
    description: "set the owner's password, and list or revoke OAuth clients",
    examples: {
      password: ['password', 'password --env-file .env < password.txt'],
      list: ['list'],
      revoke: ['revoke 3fa9c2d1', 'revoke --all'],
    },
    defaultAction: 'list',
    run: async (action, typed, flags: ClientFlags) =>
      (await import('../clients/index.js')).ACTIONS[action](flags, typed),
  });
  withStateOptions(clients);

  add('password', 'set the password that the consent page asks for, typed or from stdin');
  add('list', 'list the approved clients (the default)').option('--json', 'print JSON');
  add('revoke', "end a client's access at once")
    .argument('[client]', 'its id or its name, as the list shows them')
    .option('--all', 'revoke every client');
}
