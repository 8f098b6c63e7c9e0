import { z } from 'zod';

export const decision = z.enum(['approve_once', 'approve_session', 'deny', 'cancel_task']);
export type Decision = z.infer<typeof decision>;

/** What an agent wants to do. Each source fills in the fields that it knows. */
export const approval = z.looseObject({
  category: z.enum([
    'command',
    'file_change',
    'provider_permission',
    'network_permission',
    'mcp_tool',
    'other',
  ]),
  title: z.string(),
  available_decisions: z.array(decision),
  reason: z.string().optional(),
  command_display: z.string().optional(),
  relative_cwd: z.string().optional(),
  additional_permissions: z.unknown().optional(),
  network_approval_context: z.unknown().optional(),
  file_changes: z.array(z.looseObject({ path: z.string() })).optional(),
  requested_permissions: z
    .array(z.object({ permission_id: z.string(), kind: z.string(), details: z.unknown() }))
    .optional(),
  tool: z.string().optional(),
  mcp_server: z.string().optional(),
  tool_input: z.unknown().optional(),
  blocked_path: z.string().optional(),
});
export type Approval = z.infer<typeof approval>;

export interface ApprovalResolution {
  readonly decision: Decision;
  /** All that were requested, unless the user named fewer. Empty on a refusal. */
  readonly granted_permission_ids: readonly string[];
  /** Only with `deny`: why, in words for the agent. */
  readonly reason?: string;
  /** Only if the answer came with the owner's key. */
  readonly by?: 'owner';
}

export const question = z.object({
  question_id: z.string(),
  prompt: z.string(),
  options: z.array(
    z.object({
      option_id: z.string(),
      label: z.string(),
      description: z.string().optional(),
      preview: z.string().optional(),
    }),
  ),
  multi_select: z.boolean(),
  allow_free_text: z.boolean(),
});
export type Question = z.infer<typeof question>;

export const answer = z.strictObject({
  question_id: z.string(),
  selected_option_ids: z.array(z.string()).default([]),
  text: z.string().nullish().describe('Only where the question allows free text.'),
});
export type Answer = z.infer<typeof answer>;

export type Resolution = ApprovalResolution | { readonly answers: readonly Answer[] };

export const pendingRequest = z.looseObject({
  request_id: z.string(),
  task_id: z.string(),
  kind: z.enum(['approval', 'question']),
  status: z.enum(['pending', 'resolved', 'stale']),
  payload: z.record(z.string(), z.unknown()),
  created_at: z.string(),
  expires_at: z.string().nullable(),
  resolved_at: z.string().nullable(),
  resolution: z.record(z.string(), z.unknown()).nullable(),
});
export type PendingRequest = z.infer<typeof pendingRequest>;
export type RequestKind = PendingRequest['kind'];
