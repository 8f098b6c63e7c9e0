import type { Bridge } from '../../../contract/bridge.js';
import type { ServerSettings } from '../../../settings/settings.js';
import type { Tool } from '../../tool.js';
import {
  answerAgentQuestion,
  cancelAgentTask,
  respondAgentApproval,
  sendAgentMessage,
} from './answer.js';
import { listAgentModels, listAgentRuntimes } from './discover.js';
import { getAgentTask, readAgentTaskEvents, readAgentTaskResult } from './follow.js';
import { getAgentTaskDiff, listAgentTasks, undoAgentTask } from './history.js';
import { submitAgentTask } from './submit.js';

/** None, unless some workdir has agents on. */
export function createAgentTools({ workdirs, extras }: ServerSettings, bridge: Bridge): Tool[] {
  if (workdirs.every(({ agentMode }) => agentMode === 'disabled')) return [];
  return [...TOOLS, ...(extras ? EXTRA_TOOLS : [])].map((create) => create({ bridge, workdirs }));
}

const TOOLS = [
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

const EXTRA_TOOLS = [listAgentTasks, getAgentTaskDiff, undoAgentTask];
