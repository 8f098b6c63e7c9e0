import type { Client, ClientOptions } from '@modelcontextprotocol/client';
import type { JsonSchemaType, JsonSchemaValidator } from '@modelcontextprotocol/sdk/validation';
import { assertWholeSchema } from './output-schemas.js';
import { type ProcessOptions, type ServerProcess, spawnServerFs } from './server-process.js';

/** The 1.x SDK; the v2 SDK on the 2025 protocol; the v2 SDK on the 2026 revision. */
export type ClientKind = 'v1' | 'v2' | 'v2-2026';

export interface ServerOptions extends ProcessOptions {
  /** Default: `v1`, which also checks each result against its output schema. */
  client?: ClientKind;
  /** Default: `stdio`. `http` adds `--http 0` unless `args` have `--http`, and a key. */
  transport?: 'stdio' | 'http';
  /** How the client names itself, in its handshake and as its user agent. */
  clientName?: string;
}

export type RunningServer = Awaited<ReturnType<typeof launchServer>>;

export const HTTP_KEY = 'key-for-tests';

/** Starts the built `serverfs` with `args`, and connects a real MCP client to it. */
export async function launchServer(args: string[], options: ServerOptions = {}) {
  const overHttp = options.transport === 'http';
  const env = overHttp ? { SERVERFS_HTTP_API_KEY: HTTP_KEY, ...options.env } : options.env;
  const httpArgs = overHttp && !args.includes('--http') ? ['--http', '0'] : [];
  const server = spawnServerFs([...args, ...httpArgs], { ...options, env });
  try {
    const url = overHttp ? String((await server.waitForLog('startup')).url) : undefined;
    const client = await (url
      ? connectOverHttp(url, env?.SERVERFS_HTTP_API_KEY, options.client, options.clientName)
      : connectOverStdio(server, options.client, options.clientName));
    return {
      ...server,
      ...toolCaller(client),
      /** Typed as the v2 client, whichever it is. Their common methods take the same first argument. */
      client,
      url,
      async close() {
        await client.close();
        return server.stop();
      },
    };
  } catch (error) {
    await server.stop();
    throw new Error(`serverfs did not start:\n${server.lines.join('\n')}`, { cause: error });
  }
}

export function toolCaller(client: Client) {
  async function raw(name: string, args: Record<string, unknown> = {}) {
    const result = await client.callTool({ name, arguments: args });
    if (result.structuredContent) await assertWholeSchema(name, result.structuredContent);
    const text = result.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
    return { ...result, text };
  }
  return {
    /** The whole result, error or not, with the `text` of its text blocks. */
    raw,
    /** The structured result, untyped as any JSON is. Throws on a tool error. */
    call: async (name: string, args?: Record<string, unknown>) => {
      const { isError, text, structuredContent } = await raw(name, args);
      if (isError) throw new Error(text);
      return structuredContent as ReturnType<typeof JSON.parse>;
    },
    /** The error of a call that must fail. */
    fail: async (name: string, args?: Record<string, unknown>) => {
      const { isError, text } = await raw(name, args);
      if (!isError) throw new Error(`${name} succeeded: ${text.slice(0, 500)}`);
      return { code: /\b([A-Z][A-Z_0-9]{2,}):/.exec(text)?.[1], text };
    },
  };
}

export async function connectOverHttp(
  url: string,
  key?: string,
  kind: ClientKind = 'v1',
  name?: string,
) {
  const { StreamableHTTPClientTransport } = await (kind === 'v1'
    ? import('@modelcontextprotocol/sdk/client/streamableHttp.js')
    : import('@modelcontextprotocol/client'));
  const requestInit = {
    headers: {
      ...(key && { authorization: `Bearer ${key}` }),
      ...(name && { 'user-agent': name }),
    },
  };
  return connect(kind, new StreamableHTTPClientTransport(new URL(url), { requestInit }), name);
}

/**
 * The SDKs' stdio clients start the process themselves, with some of our own variables, and hide
 * its exit status. The server's transport is the same framing over any two streams.
 */
async function connectOverStdio(
  { child, exited }: ServerProcess,
  kind: ClientKind = 'v1',
  name?: string,
) {
  const { StdioServerTransport } = await import('@modelcontextprotocol/server/stdio');
  const transport = new StdioServerTransport(child.stdout, child.stdin, { maxBufferSize: 2 ** 28 });
  void exited.then(() => transport.close());
  return connect(kind, transport, name);
}

const OPTIONS = {
  v2: {},
  'v2-2026': { versionNegotiation: { mode: { pin: '2026-07-28' } } },
} as const;

const validators = new Map<string, JsonSchemaValidator<unknown>>();

/** The SDK's own validator. Compiling every tool's schema on connecting costs more than most tests. */
async function validateLate() {
  const { AjvJsonSchemaValidator } = await import('@modelcontextprotocol/sdk/validation/ajv');
  const getValidator = (schema: JsonSchemaType) => (result: unknown) => {
    const key = JSON.stringify(schema);
    if (!validators.has(key))
      validators.set(key, new AjvJsonSchemaValidator().getValidator(schema));
    return validators.get(key)!(result);
  };
  return { getValidator } as ClientOptions['jsonSchemaValidator'];
}

async function connect(kind: ClientKind, transport: unknown, name = 'serverfs-tests') {
  const sdk = await (kind === 'v1'
    ? import('@modelcontextprotocol/sdk/client/index.js')
    : import('@modelcontextprotocol/client'));
  const client = new (sdk.Client as typeof Client)(
    { name, version: '1' },
    kind === 'v1' ? { jsonSchemaValidator: await validateLate() } : OPTIONS[kind],
  );
  await client.connect(transport as Parameters<Client['connect']>[0]);
  // As real clients do; it is also how they learn the output schemas.
  await client.listTools();
  return client;
}
