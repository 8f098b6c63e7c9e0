import { z } from 'zod';
import { defineTool, type MakeTool } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';
import { recorded, writeOnePath } from './record.js';

export const deleteFileTool: MakeTool = (context) =>
  defineTool({
    name: 'delete_file',
    title: 'Delete a file',
    description:
      'Deletes one regular file. The history keeps it for a while, unless the reply says not.',
    hints: field.DESTROYS,
    input: deletion,
    output: z.object({ ...deleted, bytes_deleted: z.int() }),
    async run(args) {
      const target = await checkTarget(context, args, { write: true });
      const { files, workdir } = target;
      return writeOnePath(context, target, { label: 'delete_file' }, async (path) => {
        const file = await files.deleteFile(workdir, path, args.expected_revision, context.log);
        return { deleted: true, bytes_deleted: file.size, revision_deleted: file.revision };
      });
    },
    audit: (args, result) => ({
      ...field.auditPathAnd('bytes_deleted')(args, result),
      ...(result && { revision: result.revision_deleted }),
    }),
  });

export const createDirectoryTool: MakeTool = (context) =>
  defineTool({
    name: 'create_directory',
    title: 'Create a directory',
    description: 'Creates a directory under a name that is free.',
    hints: { ...field.CREATES, idempotent: true },
    input: z.object({ workdir: field.workdir, path: field.path, parents: field.parents }),
    output: z.object({
      ...field.subject,
      created: z.boolean(),
      revision: field.revision,
      ...recorded,
    }),
    async run(args) {
      const target = await checkTarget(context, args, { write: true });
      const { files, workdir } = target;
      return writeOnePath(
        context,
        target,
        { label: 'create_directory', isNew: true },
        async (path) => {
          if (args.parents) await files.createParents(workdir, path, context.log);
          const revision = await files.createDirectory(workdir, path, context.log);
          return { created: true, revision };
        },
      );
    },
    audit: field.auditPathAnd('revision'),
  });

export const deleteDirectoryTool: MakeTool = (context) =>
  defineTool({
    name: 'delete_directory',
    title: 'Delete an empty directory',
    description: 'Deletes an empty directory. Call stat_file just before, for its revision.',
    hints: field.DESTROYS,
    input: deletion,
    output: z.object(deleted),
    async run(args) {
      const target = await checkTarget(context, args, { write: true });
      const { files, workdir } = target;
      return writeOnePath(context, target, { label: 'delete_directory' }, async (path) => {
        const expected = args.expected_revision;
        const revision = await files.deleteDirectory(workdir, path, expected, context.log);
        return { deleted: true, revision_deleted: revision };
      });
    },
    audit: (args, result) => ({
      ...field.auditPathAnd()(args),
      ...(result && { revision: result.revision_deleted }),
    }),
  });

const deletion = z.object({
  workdir: field.workdir,
  path: field.path,
  expected_revision: field.expectedRevision,
});

const deleted = {
  ...field.subject,
  deleted: z.boolean(),
  revision_deleted: z.string(),
  ...recorded,
};
