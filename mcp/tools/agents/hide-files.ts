import type { Bridge } from '../../../contract/bridge.js';
import { isVisible } from '../../../files/filters.js';
import type { AgentWorkdir } from '../../../settings/settings.js';

/** Any reply of the Bridge may be a task, or hold some. */
interface Reply {
  workdir_alias?: string;
  changed_files?: string[];
  task?: Reply;
  tasks?: Reply[];
}

/** A task may come from a server with other filters, so this one's apply to the files that it names. */
export function hideFiles(bridge: Bridge, workdirs: readonly AgentWorkdir[]): Bridge {
  function hide(reply: Reply): void {
    for (const task of [reply.task ?? [], reply.tasks ?? []].flat()) hide(task);
    const workdir = workdirs.find(({ alias }) => alias === reply.workdir_alias);
    reply.changed_files &&= reply.changed_files.filter(
      (path) => workdir && isVisible(workdir, path.replace(/\/$/, '')),
    );
  }
  return {
    async call(method, params, signal) {
      const reply = await bridge.call(method, params, signal);
      hide(reply as Reply);
      return reply;
    },
  };
}
