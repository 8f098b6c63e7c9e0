import type { Tool } from '../../tool.js';
import type { AgentContext } from './agent-tool.js';
import {
  answerAgentQuestion,
  cancelAgentTask,
  respondAgentApproval,
  sendAgentMessage,
} from './answer.js';
import { applyAgentTask, discardAgentTask } from './copies.js';
import { listAgentModels, listAgentRuntimes } from './discover.js';
import { getAgentTask, readAgentTaskEvents, readAgentTaskResult } from './follow.js';
import { hideFiles } from './hide-files.js';
import { getAgentTaskDiff, listAgentTasks, undoAgentTask } from './history.js';
import { runCommand } from './run-command.js';
import { submitAgentTask } from './submit.js';

/** The agent tools of the groups that are on. */
export function createAgentTools(context: AgentContext): Tool[] {
  const { toolGroups } = context;
  const bridge = hideFiles(context.bridge, context.workdirs);
  const makers = new Set([
    ...(toolGroups.has('agents') ? AGENT_TOOLS : []),
    ...(toolGroups.has('commands') ? COMMAND_TOOLS : []),
    ...(toolGroups.has('taskHistory') ? HISTORY_TOOLS : []),
    ...(toolGroups.has('copies') ? COPY_TOOLS : []),
  ]);
  return [...makers].map((make) => make({ ...context, bridge }));
}

const AGENT_TOOLS = [
  listAgentRuntimes,
  listAgentModels,
  submitAgentTask,
  getAgentTask,
  readAgentTaskEvents,
  readAgentTaskResult,
  respondAgentApproval,
  answerAgentQuestion,
  sendAgentMessage,
  cancelAgentTask,
];

/** A command is a task, so it is followed and stopped with the same tools. */
const COMMAND_TOOLS = [
  runCommand,
  getAgentTask,
  readAgentTaskEvents,
  readAgentTaskResult,
  cancelAgentTask,
];

const HISTORY_TOOLS = [listAgentTasks, getAgentTaskDiff, undoAgentTask];

const COPY_TOOLS = [applyAgentTask, discardAgentTask];
