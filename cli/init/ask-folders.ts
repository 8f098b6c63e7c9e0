import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readCommands } from '../../settings/commands.js';
import { SettingsError } from '../../settings/settings-error.js';
import { type Slot, slotsFromArguments } from '../../settings/slots.js';
import { type Terminal, yesOrNo } from '../terminal/ask.js';
import { type Answers, type Folder, type InitFlags, NONE, type Powers } from './answers.js';
import { findTestCommand } from './find-test-command.js';
import { isSameFolder, keepSlots } from './keep-slots.js';
import { quoteValue } from './settings-text.js';

interface Asking {
  readonly flags: InitFlags;
  readonly earlier: Answers;
  readonly terminal: Terminal;
}

/** Each says what the power gives away. */
const QUESTIONS = {
  write: 'let the chat change and delete files, which can plant code that you later run',
  hidden: 'show dotfiles, which often hold settings. Known secrets such as .env stay hidden',
  binary: 'let the chat download any visible file, and with writing save attachments',
  hasAgents: 'let the agents work here',
  unattended: 'let the chat start unattended tasks, which ask you nothing',
};

export async function askFolders(
  { dirs }: InitFlags,
  { folders: earlier }: Answers,
  terminal: Terminal,
): Promise<readonly Slot[]> {
  const parse = (typed: readonly string[]): readonly Slot[] => {
    if (typed.length === 0) throw new SettingsError('name at least one folder.');
    return keepSlots(slotsFromArguments(typed, process.env), earlier);
  };
  if (dirs.length > 0) return parse(dirs);
  const fallback = earlier.map(({ alias, root }) => `${alias}=${root}`).join(', ');
  return terminal.ask({
    text: 'Which folders may the chat read? Separate them with commas. What it reads goes to its provider.',
    fallback,
    parse: (typed) => (typed && typed === fallback ? earlier : parse(splitFolders(typed))),
  });
}

/** A terminal puts quotes around a folder that is dragged into it. */
const splitFolders = (typed: string): string[] =>
  typed
    .split(',')
    .map((dir) => dir.trim().replace(/^(["'])(.*)\1$/, '$2'))
    .filter(Boolean);

/** Asks, folder by folder, what may be done there. */
export async function askPowers(
  slots: readonly Slot[],
  hasAgents: boolean,
  { flags, earlier, terminal }: Asking,
): Promise<Folder[]> {
  const folders: Folder[] = [];
  for (const slot of slots) {
    const known = earlier.folders.find((folder) => isSameFolder(folder, slot));
    const old = known ?? { ...earlier.inherited, commands: {} };
    const ask = (power: keyof typeof QUESTIONS, fallback = old[power]): Promise<boolean> =>
      terminal.ask(yesOrNo(`In ${slot.alias}: ${QUESTIONS[power]}`, fallback));
    const testCommand = findTestCommand(slot.root);
    const isProject = testCommand !== undefined || existsSync(join(slot.root, '.git'));
    const proposesAgents = terminal.isAsking ? isProject : flags.agents !== undefined;
    const agentsFallback = known && earlier.agents.length > 0 ? known.hasAgents : proposesAgents;

    const folder = {
      ...old,
      ...slot,
      write: flags.write ?? (await ask('write')),
      hidden: flags.hidden ?? (await ask('hidden')),
      binary: flags.binary ?? (await ask('binary')),
      hasAgents: hasAgents && (slots.length === 1 || (await ask('hasAgents', agentsFallback))),
    };
    if (!folder.write) folder.commands = {};
    else if (flags.command) folder.commands = flags.command.reduce(withCommand, {});
    else folder.commands = await askCommands(folder, testCommand, !known?.write, terminal);
    folders.push(folder);
  }
  if (flags.command?.some((line) => line !== NONE) && !folders.some(({ write }) => write)) {
    throw new SettingsError('--command needs --write.');
  }
  return folders;
}

type Commands = Powers['commands'];

async function askCommands(
  { alias, commands: earlier }: Folder,
  testCommand: string | undefined,
  isNew: boolean,
  terminal: Terminal,
): Promise<Commands> {
  let commands = earlier;
  if (testCommand && !commands.test && terminal.isAsking) {
    const text = `In ${alias}: let the chat run \`${testCommand}\`, and so any code, in the sandbox`;
    if (await terminal.ask(yesOrNo(text, isNew))) commands = { ...commands, test: testCommand };
  }
  for (;;) {
    const soFar = commands;
    const names = Object.keys(soFar).join(', ') || NONE;
    commands = await terminal.ask({
      text: `In ${alias}: add a command that the chat may run, such as lint=npm run lint, or press Enter. \`${NONE}\` removes all. So far: ${names}.`,
      fallback: '',
      parse: (typed) => (typed ? withCommand(soFar, typed) : soFar),
    });
    if (commands === soFar) return commands;
  }
}

function withCommand(commands: Commands, typed: string): Commands {
  if (typed.toLowerCase() === NONE) return {};
  const [name = ''] = readCommands({ command: [typed] }, { env: {} }, false).keys();
  const line = typed.slice(typed.indexOf('=') + 1).trim();
  // Throws now, while the line can still be typed again.
  quoteValue(`the command ${name}`, line);
  return { ...commands, [name.replaceAll('-', '_')]: line };
}

/** Where the chat approves, it needs no leave for unattended work. */
export async function askUnattended(
  flags: InitFlags,
  { folders, approvals }: Answers,
  terminal: Terminal,
): Promise<Folder[]> {
  const asked: Folder[] = [];
  for (const folder of folders) {
    const question = yesOrNo(`In ${folder.alias}: ${QUESTIONS.unattended}`, folder.unattended);
    const isAsked = approvals === 'owner' && folder.hasAgents && folder.write;
    const unattended =
      flags.unattended ?? (isAsked ? await terminal.ask(question) : folder.unattended);
    asked.push({ ...folder, unattended });
  }
  return asked;
}
