import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client as V2Client } from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { InMemoryTransport } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import type { FilterRules } from '../../contract/filters.js';
import { createServerFactory } from '../../mcp/server.js';
import { createToolTable } from '../../mcp/tool-table.js';
import { resolveToolGroups } from '../../settings/features.js';
import { readHistorySettings } from '../../settings/history.js';
import { readSettings } from '../../settings/read-setting.js';
import type { FileLimits, ServerSettings, Workdir } from '../../settings/settings.js';
import { FILE_LIMITS } from '../../settings/table/server.js';
import { WORKDIR } from '../../settings/table/workdirs.js';
import { type ServerOptions, toolCaller } from './mcp-client.js';
import { memoryLog } from './memory-log.js';
import { scratch } from './scratch.js';
import { startServer } from './start-server.js';

type Arguments = Record<string, unknown>;

export interface WorkdirOptions extends Partial<Omit<Workdir, 'filters'>> {
  filters?: Partial<FilterRules>;
  limits?: Partial<FileLimits>;
  server?: Partial<ServerSettings>;
  clientName?: string;
}

export type ServedWorkdir = Awaited<ReturnType<typeof serveWorkdir>>;

/**
 * A new writable workdir `w` holding `files`, with every file tool served to a real MCP client.
 * The server runs in this process, so each test can afford its own.
 */
export async function serveWorkdir(
  files: Record<string, string | Uint8Array> = {},
  { limits, server: overrides, clientName = 'serverfs-tests', ...options }: WorkdirOptions = {},
) {
  const workdir = workdirAt(options.root ?? scratch(files), options);
  const stateDir = scratch();
  const settings: ServerSettings = {
    workdirs: [workdir],
    limits: { ...LIMITS, ...limits },
    toolGroups: resolveToolGroups(
      { extras: true, git: false, gitPush: false },
      overrides?.workdirs ?? [workdir],
    ),
    fileIngress: undefined,
    stateDir,
    history: readHistorySettings(stateDir, { env: {} }),
    ...overrides,
  };
  const log = memoryLog();
  const client = new Client({ name: clientName, version: '1' }, { jsonSchemaValidator });
  const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
  const tools = await createToolTable(settings, undefined, log);
  await createServerFactory(settings, tools, log)().connect(serverEnd);
  await client.connect(clientEnd as Parameters<Client['connect']>[0]);
  onTestFinished(() => client.close());
  // From the list the client learns the output schemas, which it then checks every result against.
  await client.listTools();
  const caller = toolCaller(client as unknown as V2Client);
  return { ...inWorkdir(caller, workdir.root), client, settings, log };
}

/** As `serveWorkdir`, by the real command, for tests that need a process of its own. */
export async function startWorkdirServer(root: string, options?: ServerOptions) {
  const server = await startServer(['--write', '--binary', '--extras', `w=${root}`], options);
  return { ...inWorkdir(server, root), pid: server.pid };
}

/** Tool calls aimed at the workdir `w`, and a plain view of its folder to check them against. */
function inWorkdir(caller: ReturnType<typeof toolCaller>, root: string) {
  const call = (name: string, args?: Arguments) => caller.call(name, { workdir: 'w', ...args });
  const fail = (name: string, args?: Arguments) => caller.fail(name, { workdir: 'w', ...args });
  const revisionOf = async (path: string) => (await call('stat_file', { path })).revision as string;
  return {
    root,
    call,
    fail,
    raw: (name: string, args?: Arguments) => caller.raw(name, { workdir: 'w', ...args }),
    code: async (name: string, args?: Arguments) => (await fail(name, args)).code,
    revisionOf,
    /** The arguments of one edit at the file's current revision. */
    editing: async (path: string, old_text: string, new_text: string, expected_count = 1) => ({
      path,
      expected_revision: await revisionOf(path),
      edits: [{ old_text, new_text, expected_count }],
    }),
    at: (path: string) => join(root, path),
    bytes: (path: string) => readFileSync(join(root, path)),
    text: (path: string) => readFileSync(join(root, path), 'utf8'),
    names: (path = '') => readdirSync(join(root, path)).sort(),
  };
}

export const workdirAt = (root: string, { filters, ...options }: WorkdirOptions = {}): Workdir => ({
  alias: 'w',
  root,
  slot: 1,
  description: null,
  readOnly: false,
  ...readSettings(WORKDIR, { env: {} }),
  binaryTransfer: true,
  agentMode: 'disabled',
  agentRuntimes: [],
  reservedPaths: [],
  commands: new Map(),
  sandbox: { isOn: true, read: [], write: [], env: [], exemptCommands: [] },
  filters: { allow_hidden: false, default_deny: true, extra_deny_globs: [], ...filters },
  ...options,
});

export const pathsOf = (result: { matches: { path: string }[] }) =>
  result.matches.map(({ path }) => path);

export const utf16le = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');

const LIMITS: FileLimits = { ...readSettings(FILE_LIMITS, { env: {} }), searchTimeoutMs: 60_000 };

const ajv = new AjvJsonSchemaValidator();
const schemas = new Map<string, Parameters<typeof ajv.getValidator>[0]>();

/** Ajv compiles a schema object once, so clients that share it, and the objects, start at once. */
const jsonSchemaValidator: Pick<typeof ajv, 'getValidator'> = {
  getValidator(schema) {
    const key = JSON.stringify(schema);
    if (!schemas.has(key)) schemas.set(key, schema);
    return ajv.getValidator(schemas.get(key)!);
  },
};
