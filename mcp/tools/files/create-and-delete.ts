import { z } from 'zod';
import type { Log } from '../../../contract/log.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { defineTool, type Tool } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';
import { recorded, writeOnePath } from './record.js';

export const deleteFileTool = (settings: ServerSettings, log: Log): Tool =>
  defineTool({
    name: 'delete_file',
    title: 'Delete a file',
    description:
      'Deletes one regular file. The history keeps it for a while, unless the reply says not.',
    hints: field.DESTROYS,
    input: deletion,
    output: z.object({ ...deleted, bytes_deleted: z.int() }),
    async run(args) {
      const target = await checkTarget(settings, args, { write: true });
      const { files, workdir } = target;
      return writeOnePath(
        settings,
        log,
        target,
        { label: 'delete_file', isNew: false },
        async (path) => {
          const { size, revision } = await files.deleteFile(
            workdir,
            path,
            args.expected_revision,
            log,
          );
          return { deleted: true, bytes_deleted: size, revision_deleted: revision };
        },
      );
    },
    audit: (args, result) => ({
      ...field.auditPathAnd('bytes_deleted')(args, result),
      ...(result && { revision: result.revision_deleted }),
    }),
  });

export const createDirectoryTool = (settings: ServerSettings, log: Log): Tool =>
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
      const target = await checkTarget(settings, args, { write: true });
      const { files, workdir } = target;
      return writeOnePath(
        settings,
        log,
        target,
        { label: 'create_directory', isNew: true },
        async (path) => {
          if (args.parents) await files.createParents(workdir, path, log);
          return { created: true, revision: await files.createDirectory(workdir, path, log) };
        },
      );
    },
    audit: field.auditPathAnd('revision'),
  });

export const deleteDirectoryTool = (settings: ServerSettings, log: Log): Tool =>
  defineTool({
    name: 'delete_directory',
    title: 'Delete an empty directory',
    description: 'Deletes an empty directory. Call stat_file just before, for its revision.',
    hints: field.DESTROYS,
    input: deletion,
    output: z.object(deleted),
    async run(args) {
      const target = await checkTarget(settings, args, { write: true });
      const { files, workdir } = target;
      return writeOnePath(
        settings,
        log,
        target,
        { label: 'delete_directory', isNew: false },
        async (path) => {
          const revision = await files.deleteDirectory(workdir, path, args.expected_revision, log);
          return { deleted: true, revision_deleted: revision };
        },
      );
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
