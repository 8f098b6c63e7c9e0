import { text } from 'node:stream/consumers';
import type { Flags } from '../../settings/flags.js';
import { findBridge, reachBridge } from '../bridge/find-bridge.js';
import { createOutput } from '../terminal/output.js';
import { findTaskId } from './find-task.js';
import { followTask } from './view.js';

export interface SubmitFlags extends Flags {
  readonly json?: boolean;
  readonly workdir: string;
  readonly runtime: string;
  readonly path?: string;
  readonly review?: boolean;
  readonly model?: string;
  readonly effort?: string;
  readonly isolated?: boolean;
  readonly acceptEdits?: boolean;
  readonly unattended?: boolean;
  readonly check?: string;
  readonly maxRounds?: number;
  readonly queue?: boolean;
  readonly after?: string;
  readonly continue?: string;
  readonly inCopyOf?: string;
  readonly key?: string;
  readonly label?: string;
  readonly follow?: boolean;
}

/** Prints the new task's id and nothing else, so that a script can pass it to `--after`. */
export async function submitTask(prompt: string, flags: SubmitFlags): Promise<void> {
  const bridge = reachBridge(findBridge(flags));
  const output = createOutput(flags.json);
  const [after_task_id, continue_from_task_id, in_copy_of] = await Promise.all(
    [flags.after, flags.continue, flags.inCopyOf].map(async (typed) =>
      typed === undefined ? undefined : findTaskId(bridge, typed),
    ),
  );
  const earlierId = continue_from_task_id ?? in_copy_of;
  const earlier = earlierId ? await bridge.call('task.get', { task_id: earlierId }) : undefined;
  const receipt = await bridge.call('task.submit', {
    runtime: flags.runtime,
    workdir: flags.workdir,
    prompt: prompt === '-' ? await text(process.stdin) : prompt,
    path: flags.path ?? earlier?.relative_cwd ?? '',
    profile: flags.review ? 'review' : 'workspace-write',
    model: flags.model,
    effort: flags.effort,
    isolated: flags.isolated,
    accept_edits: flags.acceptEdits,
    unattended: flags.unattended,
    check: flags.check,
    max_rounds: flags.maxRounds,
    queue: flags.queue,
    after_task_id,
    continue_from_task_id,
    in_copy_of,
    idempotency_key: flags.key,
    correlation_id: flags.label,
  });
  output.print(receipt, receipt.task_id);
  if (flags.follow) await followTask({ bridge, task_id: receipt.task_id, output });
  else if (receipt.status === 'failed') process.exitCode = 1;
}
