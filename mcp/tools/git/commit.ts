import { z } from 'zod';
import { findWorkdir } from '../../../contract/policy.js';
import { isStorableText } from '../../../files/path.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { defineTool, type Tool } from '../../tool.js';
import { assertWritable, checkTarget } from '../files/check-target.js';
import * as field from '../files/fields.js';
import { branch, notes, repository } from './fields.js';

export const commitChangesTool = (settings: ServerSettings): Tool =>
  defineTool({
    name: 'commit_changes',
    title: 'Commit changes',
    description:
      "Commits exactly the named paths as the diff shows them, as the user's git identity. Anything else that is staged stays staged. It runs no hook and does not push.",
    hints: field.CREATES,
    input: z.object({
      workdir: field.workdir,
      path: field.directory.describe('The repository. "" is the workdir root.'),
      paths: z
        .array(field.path)
        .min(1)
        .max(500)
        .describe(
          'New, changed or deleted files, or folders of them, relative to the workdir root. For a rename, give both names.',
        ),
      message: z
        .string()
        .trim()
        .min(1)
        .max(65_536)
        .refine(isStorableText, 'must not hold a NUL or a lone surrogate'),
    }),
    output: z.object({
      workdir: z.string(),
      repository,
      commit: z.string(),
      branch,
      author: z.string(),
      files: z.array(z.object({ path: z.string(), change: z.string().optional() })),
      skipped_hooks: z.array(z.string()).optional(),
      notes,
    }),
    async run(args, signal) {
      assertWritable(findWorkdir(settings.workdirs, args.workdir));
      const { files, workdir, path } = await checkTarget(settings, args);
      const paths = args.paths.map((typed) => files.checkPath(workdir, typed));
      const message = args.message.replaceAll('\r\n', '\n');
      const { commit } = await import('../../../git/commit.js');
      const made = await files.withSharedLease(settings.stateDir, workdir, () =>
        commit(workdir, { path, paths, message }, signal),
      );
      return { result: { workdir: workdir.alias, ...made } };
    },
    audit: (args, result) => ({
      ...field.auditPathAnd('commit')(args, result),
      path_count: args.paths.length,
    }),
  });
