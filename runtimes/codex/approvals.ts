import { z } from 'zod';
import type { Approval, ApprovalResolution, Decision } from '../../contract/requests.js';
import { describePatch } from '../excerpts.js';
import { offerDecisions } from '../requests.js';
import type { FileChange } from './items.js';

export type Approve = (approval: Approval) => Promise<ApprovalResolution>;

const DECISIONS: Readonly<Record<Decision, string>> = {
  approve_once: 'accept',
  approve_session: 'acceptForSession',
  deny: 'decline',
  cancel_task: 'cancel',
};

const nullAsAbsent = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);
const text = nullAsAbsent(z.string());
const record = nullAsAbsent(z.record(z.string(), z.unknown()));

const commandRequest = z.object({
  reason: text,
  command: text,
  cwd: text,
  additionalPermissions: record,
  networkApprovalContext: record,
  availableDecisions: z.array(z.union([z.string(), z.looseObject({})])).nullish(),
});

export async function approveCommand(params: unknown, approve: Approve): Promise<object> {
  const request = commandRequest.parse(params);
  // Where Codex offers to save a lasting rule, it takes the narrower grant for the session too.
  const forSession = request.availableDecisions?.some((offer) =>
    typeof offer === 'string'
      ? offer === 'acceptForSession'
      : 'acceptWithExecpolicyAmendment' in offer,
  );
  const { decision } = await approve({
    category: 'command',
    title: `Codex wants to ${request.networkApprovalContext ? 'use the network' : 'run a command'}`,
    available_decisions: offerDecisions(forSession ?? true),
    reason: request.reason,
    command_display: request.command,
    relative_cwd: request.cwd,
    additional_permissions: request.additionalPermissions,
    network_approval_context: request.networkApprovalContext,
  });
  return { decision: DECISIONS[decision] };
}

const patchRequest = z.object({ itemId: z.string(), reason: text, grantRoot: text });

export async function approvePatch(
  params: unknown,
  approve: Approve,
  changesByItem: ReadonlyMap<string, readonly FileChange[]>,
): Promise<object> {
  const { itemId, reason, grantRoot } = patchRequest.parse(params);
  const patch = changesByItem.get(itemId) ?? [];
  const changes = patch.flatMap(({ path, kind }) => [
    { path, kind: kind.move_path ? 'move_from' : kind.type },
    ...(kind.move_path ? [{ path: kind.move_path, kind: 'move_to' }] : []),
  ]);
  const { decision } = await approve({
    category: 'file_change',
    title: 'Codex wants to change files',
    available_decisions: offerDecisions(true),
    reason,
    file_changes: grantRoot ? [...changes, { path: grantRoot, kind: 'write_access' }] : changes,
    // This grant reaches past the patch, so `accept_edits` must leave it to the user.
    blocked_path: grantRoot,
    ...describePatch(patch.map(describeChange).join('\n')),
  });
  return { decision: DECISIONS[decision] };
}

/** Codex gives the whole content of a file that is added or deleted, and a diff of any other. */
function describeChange({ path, kind, diff }: FileChange): string {
  const sign = kind.type === 'add' ? '+' : '-';
  const body = kind.type === 'update' ? diff : `@@\n${diff.replace(/(?<=^|\n)(?!$)/g, sign)}`;
  return `*** ${kind.type} ${path}\n${body}`;
}

const permissionsRequest = z.object({
  reason: text,
  cwd: text,
  permissions: z.record(z.string(), z.unknown()),
});

export async function approvePermissions(params: unknown, approve: Approve): Promise<object> {
  const { reason, cwd, permissions } = permissionsRequest.parse(params);
  const requested = Object.entries(permissions).filter(([, details]) => details !== null);
  const { decision, granted_permission_ids } = await approve({
    category: 'provider_permission',
    title: 'Codex wants more permissions',
    available_decisions: offerDecisions(true),
    reason,
    relative_cwd: cwd,
    requested_permissions: requested.map(([kind, details]) => ({
      permission_id: kind,
      kind,
      details,
    })),
  });
  const granted = requested.filter(([kind]) => granted_permission_ids.includes(kind));
  return {
    permissions: Object.fromEntries(granted),
    scope: decision === 'approve_session' ? 'session' : 'turn',
  };
}

const mcpToolRequest = z.object({
  serverName: z.string(),
  message: z.string(),
  _meta: z.object({
    codex_approval_kind: z.literal('mcp_tool_call'),
    persist: z.union([z.string(), z.array(z.string())]).optional(),
    tool_params: z.unknown().optional(),
  }),
});

/** Codex asks about an MCP tool call by way of an elicitation. A server's own forms are declined. */
export async function approveMcpTool(params: unknown, approve: Approve): Promise<object> {
  const request = mcpToolRequest.safeParse(params).data;
  if (!request) return { action: 'decline' };

  const { decision } = await approve({
    category: 'mcp_tool',
    title: `Codex wants to call a tool of the MCP server ${request.serverName}`,
    available_decisions: offerDecisions([request._meta.persist].flat().includes('session')),
    reason: request.message,
    mcp_server: request.serverName,
    tool_input: request._meta.tool_params,
  });
  return decision === 'approve_session'
    ? { action: 'accept', _meta: { persist: 'session' } }
    : { action: DECISIONS[decision] };
}
