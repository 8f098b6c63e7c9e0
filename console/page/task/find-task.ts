import type { TaskSummary } from '../../../contract/tasks.js';
import { ask } from '../bridge/server.js';
import { type Reading, useReading } from '../bridge/use-reading.js';

/** The first few tasks whose ids start with what was typed. `agt_` may be left off. */
export function useMatchingTasks(typed: string): Reading<readonly TaskSummary[]> {
  const digits = typed.toLowerCase().replace(/^agt_/, '');
  const params = { id_prefix: `agt_${digits}` };
  const { value, ...reading } = useReading(
    async (signal) => ({
      digits,
      tasks: digits === '' ? [] : (await ask('task.list', params, signal)).tasks,
    }),
    [digits],
    'onChange',
  );
  return { ...reading, value: value?.digits === digits ? value.tasks : undefined };
}
