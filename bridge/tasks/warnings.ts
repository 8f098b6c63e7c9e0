import type { TaskWarning } from '../../contract/tasks.js';
import type { Store } from '../../persistence/store.js';

/** Past this many, the view takes only the first warning of each code. The events have the rest. */
const KEPT_WARNINGS = 10;

/** Adds a warning to the task's view. Returns false if the view has these very words already. */
export function addWarning({ tasks }: Store, id: string, warning: TaskWarning): boolean {
  const warnings = tasks.get(id).warnings_json ?? [];
  const alike = warnings.filter(({ code }) => code === warning.code);
  if (alike.some(({ message }) => message === warning.message)) return false;
  if (alike.length === 0 || warnings.length < KEPT_WARNINGS) {
    tasks.update(id, { warnings_json: [...warnings, warning] });
  }
  return true;
}
