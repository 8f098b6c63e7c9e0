import { z } from 'zod';
import { defineTool, type MakeTool } from '../../tool.js';
import * as field from '../files/fields.js';
import { changeRepository } from './change-repository.js';
import { branch, inRepository, name, noVerify, paths, reply, text } from './fields.js';
import { hookRunner } from './run-hooks.js';

export const commitChangesTool: MakeTool = (context) =>
  defineTool({
    name: 'commit_changes',
    title: 'Commit changes',
    description:
      'Commits just `paths` as the diff shows them, as the user. Other staged work stays staged. Hooks can refuse it.',
    hints: field.CREATES,
    input: z.object({
      ...inRepository,
      paths: paths.describe('Files or folders, from the workdir root. For a rename, both names.'),
      message: text.min(1).max(65_536),
      branch: name.describe('Make this branch, and commit on it.'),
      no_verify: noVerify,
    }),
    output: z.object({
      ...reply,
      commit: z.string(),
      branch,
      author: z.string(),
      files: z.array(z.object({ path: z.string(), change: z.string().optional() })),
      skipped_hooks: z.array(z.string()).optional(),
    }),
    run: (args, signal, caller) =>
      changeRepository(context, args, signal, async (session, { files, workdir, withLease }) => {
        const paths = args.paths.map((typed) => files.checkPath(workdir, typed));
        const host = { withLease, runHooks: hookRunner(context.bridge, workdir, caller, signal) };
        const { commit } = await import('../../../git/commit.js');
        return commit(session, { ...args, paths }, host);
      }),
    audit: (args, result) => ({
      ...field.auditPathAnd('commit')(args, result),
      no_verify: args.no_verify,
      path_count: args.paths.length,
    }),
  });
