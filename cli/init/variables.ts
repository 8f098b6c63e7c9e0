import { randomBytes } from 'node:crypto';
import type { Environment } from '../../contract/environment.js';
import { slotName, WORKDIR_SLOTS } from '../../contract/limits.js';
import { readSetting, readSettings } from '../../settings/read-setting.js';
import type { Slot } from '../../settings/slots.js';
import { BRIDGE } from '../../settings/table/bridge.js';
import { SWITCHES } from '../../settings/table/server.js';
import { AGENT_POLICY, FILTERS, SLOT, WORKDIR } from '../../settings/table/workdirs.js';
import type { Answers } from './answers.js';

export type Variables = Readonly<Record<string, string>>;

export const INGRESS_PORT = 8081;
/** In base64 this still fits in the 10 MiB that the tunnel is reported to allow for a message. */
const TUNNEL_TRANSFER_BYTES = 7 * 1024 * 1024;
const COMMAND_PREFIX = 'SERVERFS_COMMAND_';

/** Only ChatGPT hands over attachments, as links that the sidecar fetches. */
export const needsIngress = ({ binary, write, connect }: Answers): boolean =>
  binary && write && connect !== 'local';

/** The settings that these answers stand for. */
export function toVariables(answers: Answers): Variables {
  const { write, agents, approvals, connect, httpKey } = answers;
  const entries = Object.entries({
    ...Object.fromEntries(answers.folders.flatMap((folder) => slotEntries(folder, write))),
    SERVERFS_ALLOW_HIDDEN: answers.hidden,
    SERVERFS_GIT: answers.git,
    SERVERFS_BINARY_TRANSFER_ENABLED: answers.binary,
    SERVERFS_EXTRA_TOOLS: answers.extras,
    ...Object.fromEntries(
      Object.entries(answers.commands).map(([name, line]) => [commandVariable(name), line]),
    ),
    ...(agents.length > 0 && {
      SERVERFS_AGENT_BRIDGE_ENABLED: true,
      SERVERFS_AGENT_MODE: write ? 'workspace-write' : 'review',
      SERVERFS_AGENT_RUNTIMES: agents.join(','),
    }),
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
      SERVERFS_MAX_BINARY_TRANSFER_BYTES: answers.binary && TUNNEL_TRANSFER_BYTES,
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
  const slots = Array.from({ length: WORKDIR_SLOTS }, (_, index) => ({
    slot: index + 1,
    ...readSettings(SLOT, { env, slot: index + 1 }),
  })).filter(({ alias }) => alias !== undefined);
  const isFirstRun = slots.length === 0;
  const { extras, git } = readSettings(SWITCHES, { env });
  const { approvals, notifyUrl = '' } = readSettings(BRIDGE, { env });
  const { SERVERFS_PUBLIC_URL: publicUrl = '', MCP_SERVER_URL: tunnelTarget } = env;
  const otherwise = tunnelTarget || isFirstRun ? 'tunnel' : 'local';
  return {
    folders: slots.map(({ slot, alias = '', path = '' }) => ({ slot, alias, root: path })),
    write: slots.some(({ readOnly }) => !readOnly),
    hidden: readSetting(FILTERS.allowHidden, { env }),
    git,
    binary: readSetting(WORKDIR.binaryTransfer, { env }),
    extras: extras || isFirstRun,
    commands: Object.fromEntries(
      Object.entries(env)
        .filter(([name, line]) => name.startsWith(COMMAND_PREFIX) && line)
        .map(([name, line = '']) => [name.slice(COMMAND_PREFIX.length).toLowerCase(), line]),
    ),
    agents: readSetting(AGENT_POLICY.runtimes, { env }) ?? [],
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

const commandVariable = (name: string): string =>
  COMMAND_PREFIX + name.toUpperCase().replaceAll('-', '_');

const slotEntries = ({ slot, alias, root }: Slot, write: boolean): [string, string][] => [
  [`${slotPrefix(slot)}ALIAS`, alias],
  [`${slotPrefix(slot)}PATH`, root],
  [`${slotPrefix(slot)}READ_ONLY`, String(!write)],
];
