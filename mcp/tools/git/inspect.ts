import { z } from 'zod';
import type { ServerSettings } from '../../../settings/settings.js';
import { defineTool, READS, type Tool } from '../../tool.js';
import { checkTarget } from '../files/check-target.js';
import * as field from '../files/fields.js';
import { branch, notes, repository } from './fields.js';

export const inspectGitTool = (settings: ServerSettings): Tool =>
  defineTool({
    name: 'inspect_git',
    title: 'Inspect a git repository',
    description:
      'Shows git status, diff, log or one commit. To review before a commit, "diff" alone is enough: it has the branch and every uncommitted change, with new files.',
    hints: READS,
    input: z.object({
      workdir: field.workdir,
      path: field.directory.describe(
        'The repository, or a folder or file in it to narrow the view. "" is the workdir root.',
      ),
      view: z.enum(['status', 'diff', 'log', 'show']).default('status'),
      ref: z
        .string()
        .trim()
        .max(512)
        .default('')
        .describe(
          'A branch, tag or commit, HEAD if empty. "diff" compares the work tree with it. "diff" and "log" also take A..B and A...B.',
        ),
      staged: z.boolean().default(false).describe('With "diff": the index, not the work tree.'),
      offset: z
        .int()
        .min(0)
        .max(2 ** 30)
        .default(0)
        .describe('The `next_offset` of the page before.'),
    }),
    output: z.object({
      workdir: z.string(),
      repository,
      branch: branch.optional(),
      head: z.string().nullable().optional().describe('null before the first commit.'),
      upstream: text,
      ahead: z.int().optional(),
      behind: z.int().optional(),
      in_progress: text.describe('An unfinished merge, rebase, cherry-pick or revert.'),
      commits: z.array(commit).optional(),
      files: z.array(file).optional(),
      patch: text,
      filtered: z.int().optional(),
      next_offset: z.int().optional().describe('Present if there is more.'),
      notes,
    }),
    async run(args, signal) {
      const { workdir, path } = await checkTarget(settings, args);
      const { inspect } = await import('../../../git/inspect.js');
      const view = await inspect(workdir, { ...args, path }, signal);
      return { result: { workdir: workdir.alias, ...view } };
    },
    audit: ({ workdir, path, view }) => ({ workdir, path, view }),
  });

const text = z.string().optional();

const commit = z.object({
  commit: z.string(),
  author: z.string(),
  date: z.string(),
  message: z.string().describe('In "log", only the subject.'),
  refs: text,
});

const file = z.object({ path: z.string(), change: text, from: text, staged: text, unstaged: text });
