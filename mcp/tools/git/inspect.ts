import { z } from 'zod';
import { defineTool, type MakeTool, READS } from '../../tool.js';
import { checkTarget } from '../files/check-target.js';
import * as field from '../files/fields.js';
import { branch, name, reply } from './fields.js';

export const inspectGitTool: MakeTool = (context) =>
  defineTool({
    name: 'inspect_git',
    title: 'Inspect a git repository',
    description:
      'Shows git status, diff, log, one commit, a file at `ref`, or the branches. To review before a commit, "diff" is enough: it has new files too.',
    hints: READS,
    input: z.object({
      workdir: field.workdir,
      path: field.directory.describe('The repository, or a folder or file in it.'),
      view: z.enum(['status', 'diff', 'log', 'show', 'file', 'branches']).default('status'),
      ref: name.describe('HEAD if empty. "diff" and "log" also take A..B and A...B.'),
      staged: z.boolean().default(false).describe('Diff the index, not the work tree.'),
      limit: z
        .int()
        .min(1)
        .max(5000)
        .optional()
        .describe('Items, or lines of text. "log" gives 10.'),
      offset: z
        .int()
        .min(0)
        .max(2 ** 30)
        .default(0)
        .describe('From `next_offset`.'),
    }),
    output: z.object({
      next_offset: z.int().optional(),
      ...reply,
      branch: branch.optional(),
      head: z.string().nullable().optional(),
      upstream: text,
      ahead: z.int().optional(),
      behind: z.int().optional(),
      in_progress: text,
      filtered: z.int().optional(),
      commits: z.array(commit).optional(),
      branches: z.array(z.looseObject({ name: z.string() })).optional(),
      files: z.array(file).optional(),
      patch: text,
      content: text,
    }),
    async run(args, signal) {
      const { workdir, path } = await checkTarget(context, args);
      const { inspect } = await import('../../../git/inspect.js');
      const { next_offset, ...view } = await inspect(workdir, { ...args, path }, signal);
      // A client that cuts a reply keeps its start.
      return { result: { next_offset, workdir: workdir.alias, ...view } };
    },
    audit: ({ workdir, path, view }) => ({ workdir, path, view }),
  });

const text = z.string().optional();

const commit = z.object({
  commit: z.string(),
  author: z.string(),
  date: z.string(),
  message: z.string(),
  refs: text,
});

const file = z.object({ path: z.string(), change: text, from: text, staged: text, unstaged: text });
