import type { HookCallback, Options } from '@anthropic-ai/claude-agent-sdk';
import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';

/** None of these asks first, and each has an effect that the task's result and diff would miss. */
const ESCAPING_TOOLS = [
  // They leave work for later.
  'CronCreate',
  'CronDelete',
  'CronList',
  'Monitor',
  'ProposeGoal',
  'RemoteTrigger',
  'ScheduleWakeup',
  'Workflow',
  // They move the work to another folder.
  'EnterWorktree',
  'ExitWorktree',
  // They reach the user's other sessions, devices or account.
  'Artifact',
  'ListAgents',
  'Projects',
  'PushNotification',
  'SendMessage',
];

const STAY_HERE = "Work in the task's own folder: start the subagent without `isolation`.";

const isolatedCall = z.object({ tool_input: z.object({ isolation: z.string() }) });

const refuseIsolation: HookCallback = async (call) =>
  isolatedCall.safeParse(call).success
    ? {
        hookSpecificOutput: {
          hookEventName: 'PreToolUse',
          permissionDecision: 'deny',
          permissionDecisionReason: STAY_HERE,
        },
      }
    : {};

/** Options that keep Claude's work inside the task's folder and the task's time. */
export const withinTask = (env: Environment): Options => ({
  env: { ...env, CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1', CLAUDE_CODE_DISABLE_CRON: '1' },
  disallowedTools: ESCAPING_TOOLS,
  hooks: {
    PreToolUse: [{ matcher: 'Agent|Task', hooks: [refuseIsolation] }],
    // A subagent's definition can ask for a worktree too. A hook that names no path prevents it.
    WorktreeCreate: [{ hooks: [async () => ({})] }],
  },
});
