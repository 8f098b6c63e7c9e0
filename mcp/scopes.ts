import type { CallToolResult, Tool as ListedTool } from '@modelcontextprotocol/server';
import { ServerFsError } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import { type Caller, SCOPES, type Scope } from '../contract/oauth.js';
import type { ServerSettings } from '../settings/settings.js';
import { startAudit } from './audit.js';
import type { ScopedTool, Tool } from './tool.js';

/** Gives a tool the scope of its group, unless its entry names its own. */
export const withScope = (tool: Tool, scope: Scope): ScopedTool => ({
  ...tool,
  scopes: tool.scopes ?? [scope],
});

/** For tools that work on files themselves: all but the read-only ones need `write`. */
export const withFileScope = (tool: Tool): ScopedTool =>
  withScope(tool, tool.hints.readOnly ? 'read' : 'write');

/** The scopes that are of any use on this server. The tools that write are listed even without `--write`. */
export const offeredScopes = (
  { workdirs }: ServerSettings,
  tools: readonly ScopedTool[],
): Scope[] =>
  SCOPES.filter((scope) =>
    scope === 'write'
      ? workdirs.some(({ readOnly }) => !readOnly)
      : tools.some(({ scopes }) => scopes.every((each) => each === scope)),
  );

/** A tool that names no scope is closed to every token. */
export const mayUse = (caller: Caller, { scopes }: Pick<Tool, 'scopes'>): boolean =>
  scopes?.some((scope) => caller.scopes.includes(scope)) ?? false;

/** The tool, with the scopes that this call needs and the caller lacks, if there are any. */
export function findLacking(
  caller: Caller,
  tool: Tool,
  args: Readonly<Record<string, unknown>> = {},
): Tool | undefined {
  const byArgument = Object.entries(tool.argumentScopes ?? {})
    .filter(([name]) => args[name])
    .map(([, scope]) => ({ ...tool, scopes: [scope] }));
  return [tool, ...byArgument].find((needed) => !mayUse(caller, needed));
}

/** Without this, a model would take the tools that its token hides for tools that the server lacks. */
export function describeMissingScopes(caller: Caller): string {
  const missing = SCOPES.filter(
    (scope) => !caller.scopes.includes(scope) && caller.challengeFor(scope),
  );
  if (missing.length === 0) return '';
  return ` This connection lacks these scopes, so their tools are not listed: ${missing.join(', ')}. ${HOW_TO_GRANT}`;
}

const HOW_TO_GRANT =
  'Ask the user to disconnect ServerFS in this app, connect it again, and tick what is missing.';

/** A resource is the content of a file. */
export const RESOURCES: Pick<ScopedTool, 'scopes'> = { scopes: ['read'] };

/** The same log, whose audit records name the client. */
export const logFor = ({ clientId, clientName }: Caller, log: Log): Log => ({
  ...log,
  audit: (event, fields) =>
    log.audit(event, { ...fields, client_id: clientId, client_name: clientName }),
});

/** ChatGPT reads a tool's scopes from `securitySchemes`, in either of these two places. */
export function withSecuritySchemes(listed: ListedTool, { scopes }: Tool): ListedTool {
  const securitySchemes = scopes?.map((scope) => ({ type: 'oauth2', scopes: [scope] }));
  return Object.assign({ securitySchemes }, listed, {
    _meta: { ...listed._meta, securitySchemes },
  });
}

export interface ScopeRefusal {
  readonly message: string;
  /** Absent if a new approval would not help. */
  readonly challenge: string | undefined;
}

/** Audits and explains a request that the caller's token does not cover: for `tool`, or else for a resource. */
export function refuseScope(caller: Caller, log: Log, tool?: Tool): ScopeRefusal {
  const { scopes = [] } = tool ?? RESOURCES;
  const challenge = scopes.map((scope) => caller.challengeFor(scope)).find(Boolean);
  const advice = challenge ? HOW_TO_GRANT : "The server's settings do not offer it.";
  const failure = new ServerFsError(
    'INSUFFICIENT_SCOPE',
    `this connection was not granted the scope ${scopes.join(' or ')}. Nothing was done. ${advice}`,
  );
  const finishAudit = startAudit(logFor(caller, log), tool ? 'tool_call' : 'resource_read');
  finishAudit({ tool: tool?.name }, failure);
  return { message: `${failure.code}: ${failure.message}`, challenge };
}

export function refuseCall(caller: Caller, log: Log, tool: Tool): CallToolResult {
  const { message, challenge } = refuseScope(caller, log, tool);
  return {
    isError: true,
    content: [{ type: 'text', text: `Error executing tool ${tool.name}: ${message}` }],
    ...(challenge && { _meta: { 'mcp/www_authenticate': [challenge] } }),
  };
}
