import { z } from 'zod';
import {
  type ChangeUndo,
  changeList,
  changeUndo,
  listRequest,
  undoRequest,
} from '../../../contract/changes.js';
import { systemCodeOf } from '../../../contract/errors.js';
import { copyAt } from '../../../leases/copy-at.js';
import { defineTool, type MakeTool, READS, type ToolContext } from '../../tool.js';
import { inCopy } from '../in-copy.js';
import { checkWorkdir } from './check-target.js';
import * as field from './fields.js';
import { openHistory } from './record.js';

// A Bridge that runs apart from this server, as beside a container, has a history of its own.

export const listChangesTool: MakeTool = (context) =>
  defineTool({
    name: 'list_changes',
    title: 'List changes',
    description: 'Lists what file tools, tasks and undos have changed in a workdir, newest first.',
    hints: READS,
    input: listRequest.omit({ filters: true }).extend({ workdir: field.workdir }),
    output: changeList,
    async run(args, signal) {
      const { workdir } = await checkWorkdir(context, args.workdir, {});
      const { history, listChanges, mergeLists } = await openHistory(context);
      const lists = [await listChanges(history, workdir, args)];
      const request = { ...args, filters: workdir.filters };
      const ofBridge = await context.bridge
        ?.call('change.list', request, signal)
        .catch(unlessOutOfReach);
      return { result: mergeLists(ofBridge ? [...lists, ofBridge] : lists, args.limit) };
    },
    audit: ({ workdir, path }, result) => ({ workdir, path, returned: result?.changes.length }),
  });

/** The file tools work on without their Bridge, and in workdirs that it does not have. */
function unlessOutOfReach(error: unknown): undefined {
  if (['AGENT_BRIDGE_UNAVAILABLE', 'WORKDIR_NOT_FOUND'].includes(systemCodeOf(error) ?? '')) return;
  throw error;
}

export const undoChangeTool: MakeTool = (context) =>
  defineTool({
    name: 'undo_change',
    title: 'Undo a change',
    description:
      'Takes back one change, whoever made it. If one of its files was changed since, nothing is restored. If `complete` is false, tell the user what `not_covered` says.',
    hints: field.DESTROYS,
    input: z.object({
      change_id: z.string().max(200).describe('From a write, or from list_changes.'),
      ...undoRequest.omit({ filters: true }).shape,
    }),
    output: changeUndo,
    async run({ change_id, ...request }, signal) {
      const { bridge } = context;
      const { history, findChange, undoNow, workdirOfChange } = await openHistory(context);
      const known = history.exists ? history.changes.get(change_id) : undefined;
      if (bridge && (!known || known.taskId)) {
        const writable = context.workdirs.filter(({ readOnly }) => !readOnly);
        const within = writable.map(({ alias, filters }) => ({ alias, filters }));
        return {
          result: await bridge.call('change.undo', { change_id, within, ...request }, signal),
        };
      }
      const change = findChange(history, change_id);
      async function undoIn(where: ToolContext): Promise<{ result: ChangeUndo }> {
        const { alias } = workdirOfChange(where.workdirs, change, request.force);
        const { files, workdir } = await checkWorkdir(where, alias, { write: true });
        const result = await files.withSharedLease(context.stateDir, workdir, () =>
          undoNow(history, workdir, change_id, request, signal),
        );
        return { result };
      }
      const task_id = copyAt(context.stateDir, change.root);
      if (task_id === undefined || !bridge) return undoIn(context);
      const place = { task_id, workdir: change.alias, writes: !request.dry_run };
      return inCopy(context, bridge, place, undoIn);
    },
    audit: ({ change_id, dry_run, force, redo }, result) => ({
      change_id,
      dry_run,
      force,
      redo,
      returned: result?.files.length,
    }),
  });
