import { z } from 'zod';
import { defineTool, type MakeTool } from '../../tool.js';
import { checkWorkdir } from './check-target.js';
import * as field from './fields.js';
import { recorded, writeRecorded } from './record.js';

export const changePathsTool: MakeTool = (context) =>
  defineTool({
    name: 'change_paths',
    title: 'Move, copy and delete',
    description:
      'Moves, copies and deletes files or whole folders, in order, as one change that can be undone. It checks all first, makes missing parents and never overwrites.',
    hints: { ...field.DESTROYS, idempotent: false },
    input: z.object({
      workdir: field.workdir,
      changes: z.array(change).min(1).max(500),
      dry_run: z.boolean().default(false),
    }),
    output: z.object({ changed: z.boolean(), files: z.int(), ...recorded }),
    async run(args, signal) {
      const target = await checkWorkdir(context, args.workdir, { write: true });
      const { files, workdir } = target;
      const maxEntries = context.limits.maxWalkEntries;
      const plan = await files.planChanges(workdir, args.changes, { maxEntries, signal });
      const count = plan.reduce((sum, each) => sum + each.files, 0);
      if (args.dry_run) return { result: { changed: false, files: count, change_id: null } };
      const mustKeep = plan.some(({ action }) => action === 'delete');
      const write = { label: 'change_paths', mustKeep, ...files.pathsToRecord(plan) };
      const [, change] = await writeRecorded(context, target, write, () =>
        files.changePaths(workdir, plan, maxEntries, context.log),
      );
      return { result: { changed: true, files: count, ...change } };
    },
    audit: ({ workdir, changes, dry_run }) => ({
      workdir,
      actions: changes.map(({ action }) => action),
      paths: changes.map(({ path }) => path),
      destinations: changes.map(({ destination }) => destination ?? null),
      ...(dry_run && { dry_run }),
    }),
  });

const change = z
  .object({
    action: z.enum(['move', 'copy', 'delete']),
    path: field.path,
    destination: field.path.optional().describe('The new path, or a folder if it ends with "/".'),
  })
  .refine(({ action, destination }) => (action === 'delete') === !destination, {
    path: ['destination'],
    error: 'must be given to move or copy, and not to delete',
  });
