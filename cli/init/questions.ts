import { once } from 'node:events';
import { createServer } from 'node:net';
import { systemCodeOf } from '../../contract/errors.js';
import { apiKey, httpUrl, oneOf, type Value, wholeNumber } from '../../contract/settings/values.js';
import { findExecutable } from '../../runtimes/create-probe.js';
import { RUNTIMES } from '../../runtimes/registry.js';
import { parseValue } from '../../settings/parse-value.js';
import { runtimeList } from '../../settings/runtime-settings.js';
import { SettingsError } from '../../settings/settings-error.js';
import { readSettingsFile } from '../../settings/settings-file.js';
import { BRIDGE } from '../../settings/table/bridge.js';
import { HTTP } from '../../settings/table/server.js';
import { type Question, type Terminal, yesOrNo } from '../terminal/ask.js';
import { TUNNELS_PAGE, tunnelId } from '../tunnel.js';
import { type Answers, CONNECTIONS, type InitFlags, NONE } from './answers.js';
import { askFolders, askPowers, askUnattended } from './ask-folders.js';
import { installedPort } from './installed.js';
import { INGRESS_PORT, needsIngress } from './variables.js';

const GIT =
  'Let the chat read git history, deleted files included, and commit in your name where it may write';
const EXTRAS =
  'Add move, copy, a list of tasks, diff, undo and private copies, which keep copies of your files';
const CARDS =
  "Approve what agents ask on a card in the chat, which trusts the chat's app to hide the card's secret from its model";

/** Asks whatever no flag has answered. Each question offers the earlier answer. */
export async function askAll(
  flags: InitFlags,
  earlier: Answers,
  terminal: Terminal,
): Promise<Answers> {
  const slots = await askFolders(flags, earlier, terminal);
  const agents = await answer(terminal, flags.agents, agentsQuestion(earlier));
  const folders = await askPowers(slots, agents.length > 0, { flags, earlier, terminal });
  const allowed = {
    ...earlier,
    folders,
    agents: folders.some(({ hasAgents }) => hasAgents) ? agents : [],
    git: flags.git ?? (await terminal.ask(yesOrNo(GIT, earlier.git))),
    extras: flags.extras ?? (await terminal.ask(yesOrNo(EXTRAS, earlier.extras))),
  };
  const connected = await askConnection(flags, allowed, terminal);
  const answers = await askApprovals(flags, connected, earlier, terminal);
  return { ...answers, folders: await askUnattended(flags, answers, terminal) };
}

const answer = async <T>(
  terminal: Terminal,
  given: string | undefined,
  question: Question<T>,
): Promise<T> => (given === undefined ? terminal.ask(question) : question.parse(given));

async function askConnection(
  flags: InitFlags,
  soFar: Answers,
  terminal: Terminal,
): Promise<Answers> {
  const answers = { ...soFar };
  answers.connect = await answer(terminal, flags.connect, {
    text: "How will the chat connect? `tunnel` is ChatGPT through OpenAI's tunnel; `public` is ChatGPT or claude.ai at an https:// address of yours; `local` is a client on this machine.",
    ...asking('--connect', oneOf(CONNECTIONS), soFar.connect),
  });
  assertFlagsFit(flags, answers.connect);
  if (answers.connect === 'local') return answers;
  if (answers.connect === 'public') {
    answers.publicUrl = await answer(terminal, flags.publicUrl, {
      text: 'The public address, such as https://files.example.com:',
      ...asking('--public-url', HTTP.publicUrl.schema, soFar.publicUrl),
    });
  } else {
    answers.tunnelId = await answer(terminal, flags.tunnelId, {
      text: `The tunnel's id, from ${TUNNELS_PAGE}:`,
      ...asking('--tunnel-id', tunnelId, soFar.tunnelId),
    });
    const key = flags.tunnelKeyFile && readSettingsFile('--tunnel-key-file', flags.tunnelKeyFile);
    answers.tunnelKey = await answer(terminal, key?.trim(), {
      text: 'A runtime API key with Tunnels Read and Use. It is not shown as you type:',
      isSecret: true,
      ...asking('--tunnel-key-file', apiKey, soFar.tunnelKey, 'CONTROL_PLANE_API_KEY'),
    });
  }
  answers.port = await answer(terminal, flags.port, {
    text: 'Which port should the server use on 127.0.0.1?',
    fallback: String(soFar.port),
    parse: (typed) => freePort(parseValue('--port', typed, wholeNumber(1, 65_535)), answers),
  });
  return answers;
}

async function freePort(port: number, answers: Answers): Promise<number> {
  const refusal = (cause: string): SettingsError =>
    new SettingsError(`port ${port} ${cause}. Choose another, here or with --port.`);
  if (port === INGRESS_PORT && needsIngress(answers)) throw refusal('is for the attachments');
  // The server of an earlier run may be listening there.
  if (port === installedPort()) return port;
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening').catch((error: unknown) => {
    throw refusal(systemCodeOf(error) === 'EADDRINUSE' ? 'is in use' : 'is closed to this user');
  });
  await once(server.close(), 'close');
  return port;
}

async function askApprovals(
  flags: InitFlags,
  soFar: Answers,
  earlier: Answers,
  terminal: Terminal,
): Promise<Answers> {
  const answers = { ...soFar, cards: flags.cards ?? soFar.cards };
  const hasAgents = answers.agents.length > 0;
  const hadAgents = earlier.agents.length > 0;
  if (hasAgents && answers.connect !== 'public' && flags.cards === undefined) {
    const isProposed = terminal.isAsking && !hadAgents && answers.connect === 'tunnel';
    answers.cards = await terminal.ask(yesOrNo(CARDS, earlier.cards || isProposed));
  }
  if (hasAgents || flags.approvals !== undefined) {
    const way = ownersWay(answers);
    const isNewWay = way !== undefined && !(hadAgents && ownersWay(earlier));
    answers.approvals = await answer(terminal, flags.approvals, {
      text: `Who approves what an agent asks to do? \`chat\` lets the chat's model approve anything; \`owner\` is you, ${way ?? 'in a terminal on this machine'}.`,
      ...asking('--approvals', BRIDGE.approvals.schema, isNewWay ? 'owner' : earlier.approvals),
    });
  }
  if (hasAgents || flags.notifyUrl !== undefined) {
    answers.notifyUrl = await answer(terminal, flags.notifyUrl, {
      text: `An ntfy address to notify when a task needs you or ends, or \`${NONE}\`:`,
      ...optional('--notify-url', httpUrl, earlier.notifyUrl),
    });
  }
  return answers;
}

/** Where the owner can approve without a shell on the server. */
function ownersWay({ connect, publicUrl, cards }: Answers): string | undefined {
  if (connect === 'public') return `at ${publicUrl}/console`;
  return cards ? 'on a card in the chat' : undefined;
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
    text: `Which agents may the chat hand tasks to, or \`${NONE}\`? They run on your quota, in a sandbox with the network open. Found here: ${names}.`,
    fallback: earlier.agents.join(',') || NONE,
    parse: (typed) =>
      typed.toLowerCase() === NONE
        ? []
        : parseValue('--agents', typed.replaceAll(/\s+/g, ','), runtimeList),
  };
}
