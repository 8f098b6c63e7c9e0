import { METHODS } from '../../../contract/methods.js';
import { defineTool } from '../../tool.js';
import { type AgentTool, RUNS_AGENT } from './agent-tool.js';
import { auditTask } from './audit-task.js';
import { callOnWork } from './on-work.js';

export const applyAgentTask: AgentTool = (context) =>
  defineTool({
    name: 'apply_agent_task',
    title: "Apply an isolated task's work",
    description:
      "Merge the work in an isolated task's private copy into the workdir. On any conflict " +
      'nothing changes, unless `resolutions` settles it. It stages and commits nothing, and ' +
      'undo_agent_task takes it back. If `complete` is false, tell the user what `not_covered` says.',
    hints: { ...RUNS_AGENT, openWorld: false },
    input: METHODS['task.apply'].params.omit({ filters: true }),
    output: METHODS['task.apply'].result,
    run: (args, signal) => callOnWork(context, 'task.apply', args, signal),
    audit: (args, result) => ({
      ...auditTask(args),
      dry_run: args.dry_run,
      returned: result?.files.length,
    }),
  });

export const discardAgentTask: AgentTool = (context) =>
  defineTool({
    name: 'discard_agent_task',
    title: "Discard an isolated task's copy",
    description:
      "Discard an isolated task's private copy, to drop its work or to free the disk after an " +
      'apply. The workdir is not touched, and the work can be had back for a while.',
    hints: { ...RUNS_AGENT, idempotent: true, openWorld: false },
    input: METHODS['task.discard'].params.omit({ filters: true }),
    output: METHODS['task.discard'].result,
    run: (args, signal) => callOnWork(context, 'task.discard', args, signal),
    audit: (args) => ({ ...auditTask(args), force: args.force }),
  });
