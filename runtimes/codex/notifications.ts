import { z } from 'zod';
import { createReader, type MessageOf, type MessageTable } from '../message-table.js';
import { item } from './items.js';
import { turnError } from './turn-ending.js';
import { threadUsage } from './usage-meter.js';

const ids = z.object({ threadId: z.string(), turnId: z.string() });
const turn = z.object({
  threadId: z.string(),
  turn: z.object({ id: z.string(), status: z.string(), error: turnError.nullish() }),
});
const warning = z.object({ threadId: z.string().nullish(), message: z.string() });
const notice = z.object({ summary: z.string(), details: z.string().nullish() });
const hookRun = z.object({
  eventName: z.string(),
  status: z.string(),
  entries: z.array(z.object({ kind: z.string(), text: z.string() })),
});
export type HookRun = z.infer<typeof hookRun>;

const PART_OF_ITEM = 'The item that it belongs to has the outcome.';
const PROGRESS = 'Progress only. The end of the turn has the outcome.';
const FOR_A_WINDOW = "Keeps a window's lists and labels current.";
const NEVER_ASKED = 'Follows a request that ServerFS never makes.';
const GOALS_OFF = 'Goals are off.';
const WINDOWS = 'Only on Windows.';

/** Every notification in the schema of the Codex that the tests pin. A test compares the two. */
export const NOTIFICATIONS = {
  'turn/started': turn,
  'turn/completed': turn,
  'item/started': ids.extend({ item }),
  'item/completed': ids.extend({ item }),
  'item/agentMessage/delta': ids.extend({ delta: z.string() }),
  'thread/tokenUsage/updated': ids.extend({ tokenUsage: threadUsage }),
  'hook/completed': z.object({ threadId: z.string(), run: hookRun }),
  'model/rerouted': z.object({ fromModel: z.string(), toModel: z.string() }),
  'mcpServer/startupStatus/updated': z.object({
    name: z.string(),
    status: z.string(),
    error: z.string().nullish(),
  }),
  error: ids.extend({ error: turnError, willRetry: z.boolean() }),
  warning,
  guardianWarning: warning,
  configWarning: notice,
  deprecationNotice: notice,

  'serverRequest/resolved': 'The connection reads it, and withdraws the request.',
  'turn/diff/updated': 'Snapshots give the diff, with what commands changed too.',
  'item/autoApprovalReview/started': PART_OF_ITEM,
  'item/autoApprovalReview/completed': PART_OF_ITEM,
  'autoApprovalReview/strictReviewRequired': PART_OF_ITEM,
  'item/commandExecution/outputDelta': PART_OF_ITEM,
  'item/commandExecution/terminalInteraction': PART_OF_ITEM,
  'item/fileChange/outputDelta': PART_OF_ITEM,
  'item/fileChange/patchUpdated': PART_OF_ITEM,
  'item/mcpToolCall/progress': PART_OF_ITEM,
  'item/plan/delta': PART_OF_ITEM,
  'item/reasoning/summaryPartAdded': PART_OF_ITEM,
  'item/reasoning/summaryTextDelta': PART_OF_ITEM,
  'item/reasoning/textDelta': PART_OF_ITEM,
  'thread/compacted': PART_OF_ITEM,
  'hook/started': PROGRESS,
  'model/safetyBuffering/updated': PROGRESS,
  'modelProvider/authRecoveryCompleted': PROGRESS,
  'modelProvider/authRecoveryStarted': PROGRESS,
  'thread/closed': PROGRESS,
  'thread/environment/connected': PROGRESS,
  'thread/environment/disconnected': PROGRESS,
  'thread/started': PROGRESS,
  'thread/status/changed': PROGRESS,
  'turn/plan/updated': PROGRESS,
  'account/gatewayOAuth/changed': FOR_A_WINDOW,
  'account/rateLimits/updated': FOR_A_WINDOW,
  'account/updated': FOR_A_WINDOW,
  'app/list/updated': FOR_A_WINDOW,
  'model/verification': FOR_A_WINDOW,
  'project/changed': FOR_A_WINDOW,
  'remoteControl/status/changed': FOR_A_WINDOW,
  'skills/changed': FOR_A_WINDOW,
  'thread/attachment/updated': FOR_A_WINDOW,
  'thread/name/updated': FOR_A_WINDOW,
  'thread/prediction/updated': FOR_A_WINDOW,
  'thread/project/updated': FOR_A_WINDOW,
  'thread/readState/changed': FOR_A_WINDOW,
  'thread/section/changed': FOR_A_WINDOW,
  'thread/settings/updated': FOR_A_WINDOW,
  'turn/moderationMetadata': FOR_A_WINDOW,
  'thread/goal/cleared': GOALS_OFF,
  'thread/goal/updated': GOALS_OFF,
  'account/login/completed': NEVER_ASKED,
  'command/exec/outputDelta': NEVER_ASKED,
  'externalAgentConfig/import/completed': NEVER_ASKED,
  'externalAgentConfig/import/progress': NEVER_ASKED,
  'fs/changed': NEVER_ASKED,
  'fuzzyFileSearch/sessionCompleted': NEVER_ASKED,
  'fuzzyFileSearch/sessionUpdated': NEVER_ASKED,
  'mcpServer/event/stream/notification': NEVER_ASKED,
  'mcpServer/oauthLogin/completed': NEVER_ASKED,
  'process/exited': NEVER_ASKED,
  'process/outputDelta': NEVER_ASKED,
  'thread/archived': NEVER_ASKED,
  'thread/deleted': NEVER_ASKED,
  'thread/queue/changed': NEVER_ASKED,
  'thread/realtime/closed': NEVER_ASKED,
  'thread/realtime/error': NEVER_ASKED,
  'thread/realtime/item/completed': NEVER_ASKED,
  'thread/realtime/item/started': NEVER_ASKED,
  'thread/realtime/item/transcript/delta': NEVER_ASKED,
  'thread/realtime/itemAdded': NEVER_ASKED,
  'thread/realtime/outputAudio/delta': NEVER_ASKED,
  'thread/realtime/sdp': NEVER_ASKED,
  'thread/realtime/started': NEVER_ASKED,
  'thread/realtime/transcript/delta': NEVER_ASKED,
  'thread/realtime/transcript/done': NEVER_ASKED,
  'thread/reverted': NEVER_ASKED,
  'thread/sample/textDelta': NEVER_ASKED,
  'thread/search/partial': NEVER_ASKED,
  'thread/unarchived': NEVER_ASKED,
  'windows/worldWritableWarning': WINDOWS,
  'windowsSandbox/setupCompleted': WINDOWS,
} satisfies MessageTable;

export type Notification<Kind = keyof typeof NOTIFICATIONS> = Extract<
  MessageOf<typeof NOTIFICATIONS>,
  { readonly kind: Kind }
>;

export const readNotification = createReader(NOTIFICATIONS, ['turn/started', 'turn/completed']);
