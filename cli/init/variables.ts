import { randomBytes } from 'node:crypto';
import type { Environment } from '../../contract/environment.js';
import { slotName } from '../../contract/limits.js';
import { text } from '../../contract/settings/values.js';
import { readFamily } from '../../settings/read-family.js';
import { readSetting, readSettings } from '../../settings/read-setting.js';
import { SLOT_NUMBERS } from '../../settings/slots.js';
import { BRIDGE } from '../../settings/table/bridge.js';
import { COMMANDS } from '../../settings/table/commands.js';
import { CARDS, SWITCHES } from '../../settings/table/server.js';
import { AGENT_POLICY, FILTERS, SLOT, UNATTENDED, WORKDIR } from '../../settings/table/workdirs.js';
import type { Answers, Folder, Powers } from './answers.js';

export type Variables = Readonly<Record<string, string>>;

export const INGRESS_PORT = 8081;
/** In base64 this still fits in the 10 MiB that the tunnel is reported to allow for a message. */
const TUNNEL_TRANSFER_BYTES = 7 * 1024 * 1024;
const GLOBAL = 'SERVERFS_';

/** Only ChatGPT hands over attachments, as links that the sidecar fetches. */
export const needsIngress = ({ folders, connect }: Answers): boolean =>
  connect !== 'local' && folders.some(({ binary, write }) => binary && write);

/** The settings that these answers stand for. */
export function toVariables(answers: Answers): Variables {
  const { folders, agents, approvals, connect, httpKey } = answers;
  // A slot cannot turn a global command off, so one that a folder must not have moves to the others.
  const shared = Object.entries(answers.inherited.commands).filter(([name]) =>
    folders.every(({ write, commands }) => !write || name in commands),
  );
  const inherited = { ...answers.inherited, commands: Object.fromEntries(shared) };
  const entries = Object.entries({
    ...Object.fromEntries(folders.flatMap((folder) => slotEntries(folder, inherited, agents))),
    ...Object.fromEntries(shared.map(([name, line]) => [GLOBAL + commandVariable(name), line])),
    SERVERFS_GIT: answers.git,
    SERVERFS_EXTRA_TOOLS: answers.extras,
    SERVERFS_CARDS: answers.cards,
    SERVERFS_CARDS_AS_OWNER: answers.cards,
    SERVERFS_AGENT_BRIDGE_ENABLED: agents.length > 0,
    SERVERFS_AGENT_RUNTIMES: agents.join(','),
    // `owner` is kept even with no agents, so that it still holds if some are added later.
    SERVERFS_AGENT_APPROVALS: (agents.length > 0 || approvals === 'owner') && approvals,
    SERVERFS_NOTIFY_URL: answers.notifyUrl,
    ...(needsIngress(answers) && {
      SERVERFS_FILE_INGRESS_ENABLED: true,
      SERVERFS_FILE_INGRESS_URL: `http://127.0.0.1:${INGRESS_PORT}`,
      SERVERFS_FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS: true,
    }),
    ...(connect === 'public' && { SERVERFS_PUBLIC_URL: answers.publicUrl }),
    ...(connect === 'tunnel' && {
      SERVERFS_MAX_BINARY_TRANSFER_BYTES:
        folders.some(({ binary }) => binary) && TUNNEL_TRANSFER_BYTES,
      SERVERFS_HTTP_API_KEY: httpKey,
      CONTROL_PLANE_TUNNEL_ID: answers.tunnelId,
      CONTROL_PLANE_API_KEY: answers.tunnelKey,
      MCP_SERVER_URL: `http://127.0.0.1:${answers.port}/mcp`,
      MCP_EXTRA_HEADERS: `Authorization: Bearer ${httpKey}`,
    }),
  });
  return Object.fromEntries(
    entries.flatMap(([name, value]) => (value ? [[name, String(value)]] : [])),
  );
}

/** The answers that led to these settings. With no settings, they are the defaults of a first run. */
export function toAnswers(env: Environment, port = 8000): Answers {
  const all = SLOT_NUMBERS.map((slot) => ({ slot, ...readSettings(SLOT, { env, slot }) }));
  const slots = all.filter(({ alias }) => alias !== undefined);
  const isFirstRun = slots.length === 0;
  const { extras, git, cards } = readSettings(SWITCHES, { env });
  const { approvals, notifyUrl = '' } = readSettings(BRIDGE, { env });
  const { SERVERFS_PUBLIC_URL: publicUrl = '', MCP_SERVER_URL: tunnelTarget } = env;
  const otherwise = tunnelTarget || isFirstRun ? 'tunnel' : 'local';
  return {
    folders: slots.map(({ slot, alias = '', path = '' }) => ({
      slot,
      alias,
      root: path,
      ...readPowers(env, slot),
    })),
    inherited: readPowers(env),
    git,
    extras: extras || isFirstRun,
    agents: [
      ...new Set(
        slots.flatMap(({ slot }) => readSetting(AGENT_POLICY.runtimes, { env, slot }) ?? []),
      ),
    ],
    cards: cards && readSetting(CARDS.asOwner, { env }),
    approvals,
    notifyUrl,
    connect: publicUrl ? 'public' : otherwise,
    port,
    publicUrl,
    tunnelId: env.CONTROL_PLANE_TUNNEL_ID ?? '',
    tunnelKey: env.CONTROL_PLANE_API_KEY ?? '',
    httpKey: env.SERVERFS_HTTP_API_KEY || randomBytes(32).toString('hex'),
  };
}

export const slotPrefix = (slot: number): string => `WORKDIR_${slotName(slot)}_`;

const commandVariable = (name: string): string => `COMMAND_${name.toUpperCase()}`;

function readPowers(env: Environment, slot?: number): Powers {
  const sources = { env, slot };
  return {
    write: !readSetting(SLOT.readOnly, sources),
    hidden: readSetting(FILTERS.allowHidden, sources),
    binary: readSetting(WORKDIR.binaryTransfer, sources),
    hasAgents: readSetting(AGENT_POLICY.mode, sources) !== 'disabled',
    unattended: readSetting(UNATTENDED.allowsUnattended, sources),
    commands: Object.fromEntries(readFamily({ ...COMMANDS.command, schema: text }, sources)),
  };
}

/** A power is left out where the folder inherits the same, so that a global setting keeps its effect. */
function slotEntries(
  folder: Folder,
  inherited: Powers,
  agents: readonly string[],
): [string, string | false][] {
  const own = (power: 'hidden' | 'binary' | 'unattended'): string | false =>
    folder[power] !== inherited[power] && String(folder[power]);
  const mode = folder.write ? 'workspace-write' : 'review';
  const commands = Object.entries(folder.commands)
    .filter(([name, line]) => folder.write && inherited.commands[name] !== line)
    .map(([name, line]): [string, string] => [commandVariable(name), line]);
  const variables = {
    ALIAS: folder.alias,
    PATH: folder.root,
    READ_ONLY: String(!folder.write),
    ALLOW_HIDDEN: own('hidden'),
    BINARY_TRANSFER_ENABLED: own('binary'),
    AGENT_MODE:
      (agents.length > 0 || inherited.hasAgents) && (folder.hasAgents ? mode : 'disabled'),
    AGENT_ALLOW_UNATTENDED: own('unattended'),
    ...Object.fromEntries(commands),
  };
  return Object.entries(variables).map(([name, value]) => [slotPrefix(folder.slot) + name, value]);
}
