import { existsSync } from 'node:fs';
import { z } from 'zod';
import type { Bridge } from '../../contract/bridge.js';
import { ServerFsError } from '../../contract/errors.js';
import { findWorkdir } from '../../contract/policy.js';
import { type MakeTool, type Tool, type ToolContext } from '../tool.js';

const taskId = z.string().max(128).optional().describe("Use this isolated task's copy.");

/**
 * Adds `task_id` to a tool that works on a workdir. With it, the same tool runs in a context in
 * which that workdir's root is the task's private copy, so every filter and limit holds there too.
 */
export function withTaskId(make: MakeTool, context: ToolContext): Tool {
  const { bridge } = context;
  const tool = make(context);
  if (!('workdir' in tool.input.shape)) return tool;
  if (!bridge || !context.toolGroups.has('copies')) return { ...tool, needExtras: ['task_id'] };
  return {
    ...tool,
    input: tool.input.safeExtend({ task_id: taskId }),
    async run({ task_id, ...args }, signal) {
      if (typeof task_id !== 'string') return tool.run(args, signal);
      const writes = !tool.hints.readOnly && !args.dry_run;
      const place = { task_id, workdir: String(args.workdir), writes, args };
      return inCopy(context, bridge, place, async (inside) => make(inside).run(args, signal));
    },
    audit: (args, result) => ({
      ...tool.audit(args, result),
      task_id: args.task_id as string | undefined,
    }),
  };
}

/** Gives `use` the context whose one workdir is the task's private copy. */
export async function inCopy<T>(
  context: ToolContext,
  bridge: Bridge,
  { writes, args, ...place }: { task_id: string; workdir: string; writes: boolean; args?: object },
  use: (inside: ToolContext) => Promise<T>,
): Promise<T> {
  const workdir = findWorkdir(context.workdirs, place.workdir);
  const { root, lenders, lent } = await bridge.call('task.copy', place);
  if (!existsSync(root)) throw new ServerFsError('COPY_FAILED', OUT_OF_REACH);
  const copy = { ...workdir, root, lenders, isCopy: true };
  if (lent.length > 0) (await import('./assert-not-lent.js')).assertNotLent(copy, lent, args);
  const result = await use({ ...context, workdirs: [copy] });
  if (writes) await bridge.call('task.copy', { ...place, edited: true });
  return result;
}

const OUT_OF_REACH =
  "this server cannot reach the Bridge's private copies, as is so in a container. Use get_agent_task_diff, or a task with in_copy_of.";
