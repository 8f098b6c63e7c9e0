import { Command } from 'commander';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../cli/commands/index.js';
import { runServerFs } from '../support/start-server.js';

const program = new Command('serverfs');
for (const addCommand of COMMANDS) addCommand(program);

const pathsOf = ({ commands }: Command): string[] =>
  commands.flatMap((command) => [
    command.name(),
    ...pathsOf(command).map((path) => `${command.name()} ${path}`),
  ]);

test('the list of commands reaches the subcommands', () => {
  expect(pathsOf(program)).toEqual(expect.arrayContaining(['serve', 'console', 'tasks approve']));
});

test.each(pathsOf(program))('serverfs %s --help has an example of that command', async (path) => {
  const { code, stdout } = await runServerFs([...path.split(' '), '--help']);
  const [usage, examples] = stdout.split(/^Examples?:$/m);
  expect(code).toBe(0);
  expect(usage).toMatch(`Usage: serverfs ${path}`);
  // `serve` is the default command, so its examples may leave out its name.
  expect(examples).toMatch(path === 'serve' ? 'serverfs ' : `serverfs ${path}`);
});

test('--version works after a subcommand too', async () => {
  expect(await runServerFs(['tasks', 'list', '--version'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/),
  });
});
