import { METHODS } from '../../../contract/methods.js';
import { AGENTS_OR_COMMANDS, defineTool, READS } from '../../tool.js';
import { type AgentTool } from './agent-tool.js';
import { auditTask } from './audit-task.js';
import { brief, shownTask, showTask } from './brief.js';

export const getAgentTask: AgentTool = ({ bridge }) =>
  defineTool({
    name: 'get_agent_task',
    title: 'Get a task',
    description:
      "Get a task's status and, once it has ended, its `final_response` or error. Pass " +
      '`wait_seconds` and `brief` instead of polling. If it has a `pending_request`, show that to the user, ' +
      'then pass on their reply with respond_agent_approval or answer_agent_question.',
    hints: READS,
    scopes: AGENTS_OR_COMMANDS,
    input: METHODS['task.get'].params.extend({ brief }),
    output: shownTask,
    async run({ brief, ...args }, signal) {
      return { result: showTask(await bridge.call('task.get', args, signal), brief) };
    },
    audit: auditTask,
  });

export const readAgentTaskEvents: AgentTool = ({ bridge }) =>
  defineTool({
    name: 'read_agent_task_events',
    title: "Read a task's events",
    description:
      'Read what a task has done so far, oldest first: messages, commands, file changes. To go ' +
      'on, pass `next_after_event_id` as `after_event_id`.',
    hints: READS,
    scopes: AGENTS_OR_COMMANDS,
    input: METHODS['task.events'].params.omit({ with_work: true }),
    output: METHODS['task.events'].result,
    run: async (args, signal) => ({ result: await bridge.call('task.events', args, signal) }),
    audit: (args, result) => ({ ...auditTask(args, result), returned: result?.events.length }),
  });

export const readAgentTaskResult: AgentTool = ({ bridge }) =>
  defineTool({
    name: 'read_agent_task_result',
    title: "Read a task's result",
    description:
      'Read the whole result of a task that succeeded, when `final_response_truncated` is true, or ' +
      "a command's whole output. " +
      'Pass `next_offset_bytes` as `offset_bytes` until `eof`.',
    hints: READS,
    scopes: AGENTS_OR_COMMANDS,
    input: METHODS['task.result.read'].params,
    output: METHODS['task.result.read'].result,
    run: async (args, signal) => ({ result: await bridge.call('task.result.read', args, signal) }),
    audit: (args, result) => ({
      ...auditTask(args, result),
      bytes_returned: result && result.next_offset_bytes - result.offset_bytes,
    }),
  });
