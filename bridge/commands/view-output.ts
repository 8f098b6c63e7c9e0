import { isTerminal, type TaskView } from '../../contract/tasks.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { Results } from '../tasks/results.js';

const SHOWN_BYTES = 8192;

/** What the view of a command's task has beyond that of an agent's. */
export async function viewOutput(results: Results, task: TaskRow): Promise<Partial<TaskView>> {
  const { text, offset_bytes: skipped } = await results.readOutputEnd(task.task_id, SHOWN_BYTES);
  const steps = [
    ...(isTerminal(task.status) ? [] : [STILL_RUNNING]),
    ...(skipped > 0
      ? [`read_agent_task_result gives the ${skipped} bytes before this output.`]
      : []),
  ];
  return {
    output: text,
    output_truncated: skipped > 0,
    ...(steps.length > 0 && { next_step: steps.join(' ') }),
  };
}

const STILL_RUNNING =
  'The command is still running. Wait for it with get_agent_task, or stop it with cancel_agent_task.';
