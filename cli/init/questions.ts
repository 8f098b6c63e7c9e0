import { apiKey, httpUrl, oneOf, type Value, wholeNumber } from '../../contract/settings/values.js';
import { findExecutable } from '../../runtimes/create-probe.js';
import { RUNTIMES } from '../../runtimes/registry.js';
import { readCommands } from '../../settings/commands.js';
import { parseValue } from '../../settings/parse-value.js';
import { runtimeList } from '../../settings/runtime-settings.js';
import { SettingsError } from '../../settings/settings-error.js';
import { readSettingsFile } from '../../settings/settings-file.js';
import { type Slot, slotsFromArguments } from '../../settings/slots.js';
import { BRIDGE } from '../../settings/table/bridge.js';
import { HTTP } from '../../settings/table/server.js';
import { type Answers, CONNECTIONS, POWER_NAMES, POWERS, type Power } from './answers.js';
import { keepSlots } from './keep-slots.js';
import { type Question, type Terminal, yesOrNo } from './terminal.js';

export interface InitFlags extends Partial<Readonly<Record<Power, boolean>>> {
  readonly dirs: readonly string[];
  readonly command?: readonly string[];
  readonly agents?: string;
  readonly approvals?: string;
  readonly notifyUrl?: string;
  readonly connect?: string;
  readonly port?: string;
  readonly publicUrl?: string;
  readonly passwordFile?: string;
  readonly tunnelId?: string;
  readonly tunnelKeyFile?: string;
  readonly envFile?: string;
  readonly yes?: boolean;
  readonly force?: boolean;
}

const NONE = 'none';

/** Asks whatever no flag has answered. Each question offers the earlier answer. */
export async function askAll(
  flags: InitFlags,
  earlier: Answers,
  terminal: Terminal,
): Promise<Answers> {
  const answer = async <T>(given: string | undefined, question: Question<T>): Promise<T> =>
    given === undefined ? terminal.ask(question) : question.parse(given);

  const answers = { ...earlier, folders: await askFolders(flags, earlier, terminal) };
  for (const name of POWER_NAMES) {
    answers[name] = flags[name] ?? (await terminal.ask(yesOrNo(POWERS[name], earlier[name])));
  }
  answers.commands = answers.write ? await askCommands(flags, earlier, terminal) : {};
  if (!answers.write && flags.command?.some((line) => line !== NONE)) {
    throw new SettingsError('--command needs --write.');
  }

  answers.agents = await answer(flags.agents, agentsQuestion(earlier));
  if (answers.agents.length > 0 || flags.approvals !== undefined) {
    answers.approvals = await answer(flags.approvals, {
      text: 'Who approves what an agent asks to do? `chat` lets the chat run any command as you; `owner` needs you at this machine.',
      ...asking('--approvals', BRIDGE.approvals.schema, earlier.approvals),
    });
  }
  if (answers.agents.length > 0 || flags.notifyUrl !== undefined) {
    answers.notifyUrl = await answer(flags.notifyUrl, {
      text: `An ntfy address to notify when a task needs you or ends, or \`${NONE}\`:`,
      ...optional('--notify-url', httpUrl, earlier.notifyUrl),
    });
  }

  answers.connect = await answer(flags.connect, {
    text: "How will the chat connect? `tunnel` is ChatGPT through OpenAI's tunnel; `public` is ChatGPT or claude.ai at an https:// address of yours; `local` is a client on this machine.",
    ...asking('--connect', oneOf(CONNECTIONS), earlier.connect),
  });
  assertFlagsFit(flags, answers.connect);
  if (answers.connect === 'local') return answers;
  answers.port = await answer(flags.port, {
    text: 'Which port should the server use on 127.0.0.1?',
    ...asking('--port', wholeNumber(1, 65_535), String(earlier.port)),
  });
  if (answers.connect === 'public') {
    answers.publicUrl = await answer(flags.publicUrl, {
      text: 'The public address, such as https://files.example.com:',
      ...asking('--public-url', HTTP.publicUrl.schema, earlier.publicUrl),
    });
    return answers;
  }
  answers.tunnelId = await answer(flags.tunnelId, {
    text: "The tunnel's id, from https://platform.openai.com/settings/organization/tunnels:",
    ...asking('--tunnel-id', apiKey, earlier.tunnelId),
  });
  const key = flags.tunnelKeyFile && readSettingsFile('--tunnel-key-file', flags.tunnelKeyFile);
  answers.tunnelKey = await answer(key?.trim(), {
    text: 'A runtime API key with Tunnels Read and Use. It is not shown as you type:',
    isSecret: true,
    ...asking('--tunnel-key-file', apiKey, earlier.tunnelKey, 'CONTROL_PLANE_API_KEY'),
  });
  return answers;
}

/** The flags that only some connections use. */
const CONNECTION_FLAGS: readonly [keyof InitFlags, string, readonly Answers['connect'][]][] = [
  ['publicUrl', '--public-url', ['public']],
  ['passwordFile', '--password-file', ['public']],
  ['tunnelId', '--tunnel-id', ['tunnel']],
  ['tunnelKeyFile', '--tunnel-key-file', ['tunnel']],
  ['port', '--port', ['tunnel', 'public']],
];

function assertFlagsFit(flags: InitFlags, connect: Answers['connect']): void {
  for (const [key, flag, ways] of CONNECTION_FLAGS) {
    if (flags[key] === undefined || ways.includes(connect)) continue;
    throw new SettingsError(
      `${flag} needs --connect ${ways.join(' or ')}, but the connection is ${connect}.`,
    );
  }
}

type Parsing<T> = Pick<Question<T>, 'fallback' | 'parse'>;

/** An error never repeats the value of a `name` that ends in `_KEY`. */
const asking = <T>(flag: string, value: Value<T>, fallback: string, name = flag): Parsing<T> => ({
  fallback,
  parse(typed) {
    if (typed === '') throw new SettingsError(`an answer is needed here, or ${flag}.`);
    return parseValue(name, typed, value);
  },
});

const optional = (flag: string, value: Value<string>, fallback: string): Parsing<string> => ({
  fallback: fallback || NONE,
  parse: (typed) => (typed.toLowerCase() === NONE ? '' : parseValue(flag, typed, value)),
});

function agentsQuestion(earlier: Answers): Question<string[]> {
  const found = RUNTIMES.filter(({ command }) => findExecutable(command, process.env));
  const names = found.map(({ name }) => name).join(', ') || NONE;
  return {
    text: `Which agents may the chat hand tasks to, or \`${NONE}\`? They run as you, on your quota, and can read what you can. Found here: ${names}.`,
    fallback: earlier.agents.join(',') || NONE,
    parse: (typed) =>
      typed.toLowerCase() === NONE
        ? []
        : parseValue('--agents', typed.replaceAll(/\s+/g, ','), runtimeList),
  };
}

async function askFolders(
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

async function askCommands(
  flags: InitFlags,
  earlier: Answers,
  terminal: Terminal,
): Promise<Answers['commands']> {
  const parse = (typed: string): Answers['commands'] => {
    if (typed.toLowerCase() === NONE) return {};
    const [name = ''] = readCommands({ command: [typed] }, { env: {} }, false).keys();
    return { [name.replaceAll('-', '_')]: typed.slice(typed.indexOf('=') + 1).trim() };
  };
  if (flags.command) return flags.command.reduce((all, typed) => ({ ...all, ...parse(typed) }), {});

  let commands = earlier.commands;
  for (;;) {
    const names = Object.keys(commands).join(', ') || NONE;
    const text = `Add a command that the chat may run, such as test=npm test, or press Enter. With writing, that lets it run any code. So far: ${names}.`;
    const added = await terminal.ask({
      text,
      fallback: '',
      parse: (typed) => parse(typed || NONE),
    });
    if (Object.keys(added).length === 0) return commands;
    commands = { ...commands, ...added };
  }
}
