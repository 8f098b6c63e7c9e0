import { z } from 'zod';
import { joinPath, nameOf, parentOf } from '../../../files/path.js';
import { defineTool, type MakeTool } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';
import { recorded, writeOnePath, writeRecorded } from './record.js';

export const movePathTool: MakeTool = (context) =>
  defineTool({
    name: 'move_path',
    title: 'Move or rename',
    description: 'Moves or renames a file or directory within a workdir. It never overwrites.',
    hints: { ...field.DESTROYS, idempotent: false },
    input,
    output: z.object({ ...arrival, moved: z.boolean() }),
    async run(args, signal) {
      const { files, workdir, path } = await checkTarget(context, args, { write: true });
      const { path: wanted } = await checkTarget(context, destinationOf(args), { write: true });
      const from = await files.locate(workdir, path);
      // The new name is taken as typed, so that a rename can fix a name that has invisible characters.
      const to = joinPath(await files.locateNew(workdir, parentOf(wanted)), nameOf(wanted));
      const move = { from, to, maxEntries: context.limits.maxWalkEntries };
      const write = { label: 'move_path', paths: [], moved: [from, to] };
      const [revision, change] = await writeRecorded(context, { files, workdir }, write, () =>
        files.movePath(workdir, move, context.log, signal),
      );
      const facts = { destination: to, moved: true, revision };
      return { result: { workdir: workdir.alias, path: from, ...facts, ...change } };
    },
    audit: (args, result) => ({
      ...field.auditPathAnd('revision')(args, result),
      destination: args.destination,
    }),
  });

export const copyFileTool: MakeTool = (context) =>
  defineTool({
    name: 'copy_file',
    title: 'Copy a file',
    description: 'Copies one regular file, text or binary, within a workdir. It never overwrites.',
    hints: field.CREATES,
    input,
    output: z.object({ ...arrival, copied: z.boolean(), bytes_written: z.int() }),
    async run(args, signal) {
      const target = await checkTarget(context, destinationOf(args), { write: true });
      const { files, workdir, path } = await checkTarget(context, args);
      const from = await files.locateThroughLinks(workdir, path);
      return writeOnePath(context, target, { label: 'copy_file', isNew: true }, async (to) => {
        const { size, revision } = await files.copyFile(workdir, { from, to }, context.log, signal);
        return { path: from, destination: to, copied: true, bytes_written: size, revision };
      });
    },
    audit: (args, result) => ({
      ...field.auditPathAnd('bytes_written', 'revision')(args, result),
      destination: args.destination,
    }),
  });

const input = z.object({
  workdir: field.workdir,
  path: field.path,
  destination: field.path
    .refine((path) => !path.endsWith('/'), 'must end with the new name, not with "/"')
    .describe('The whole new path. Its directory must exist.'),
});

const arrival = {
  ...field.subject,
  destination: z.string(),
  revision: field.revision,
  ...recorded,
};

const destinationOf = (args: z.output<typeof input>): { workdir: string; path: string } => ({
  workdir: args.workdir,
  path: args.destination,
});
