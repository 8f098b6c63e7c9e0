import { Command, CommanderError } from 'commander';
import { VERSION } from '../contract/versions.js';
import { COMMANDS } from './commands/index.js';
import { exitWithError } from './exit-with-error.js';
import { findSettings } from './find-settings.js';
import { printLine } from './print-line.js';

process.on('uncaughtException', exitWithError);
// A client that closes our stderr must still get its replies.
process.stderr.on('error', () => {});

if (process.platform !== 'linux') {
  exitWithError(new Error(`ServerFS runs only on Linux, whose kernel confines its paths.`));
}

// Commands made with `program.command()` inherit these settings, so they come first.
const program = new Command('serverfs')
  .description('Give an MCP client confined access to folders, and to the coding agents here.')
  .version(VERSION)
  .configureOutput({ outputError: (message) => printLine(message.replace(/^error: /, '')) })
  .hook('preAction', (_, command) => findSettings(command))
  .exitOverride();
for (const addCommand of COMMANDS) addCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own line, or the help.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else exitWithError(error);
}
