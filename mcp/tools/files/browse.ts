import { z } from 'zod';
import { findAgentsMd } from '../../../files/agents-md.js';
import { CAUTION } from '../../instructions.js';
import { takeFitting } from '../../reply-size.js';
import { defineTool, type MakeTool, READS } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';

const UNCONFINED = { sandbox: 'off' } as const;

export const listWorkdirsTool: MakeTool = (context) =>
  defineTool({
    name: 'list_workdirs',
    title: 'List workdirs',
    description: `Lists the folders whose \`alias\` other tools take as \`workdir\`, and what each allows. Call it first. Read a workdir's \`agents_md\` before you change anything there. ${CAUTION}`,
    hints: READS,
    input: z.object({}),
    output: z.object({
      workdirs: z.array(
        z.object({
          alias: z.string(),
          description: z.string().nullable(),
          access: z.enum(['read-only', 'read-write']),
          binary_transfer: z.boolean(),
          agent_mode: z.enum(['disabled', 'review', 'workspace-write']),
          agent_runtimes: z.array(z.string()),
          commands: z
            .array(
              z.object({
                name: z.string(),
                takes_args: z.boolean(),
                sandbox: z.literal('off').optional(),
              }),
            )
            .optional(),
          sandbox: z.literal('off').optional().describe('Agents and commands are not confined.'),
          agents_md: z.string().optional(),
        }),
      ),
    }),
    run: () => ({
      result: {
        workdirs: context.workdirs.map((workdir) => ({
          alias: workdir.alias,
          description: workdir.description,
          access: workdir.readOnly ? ('read-only' as const) : ('read-write' as const),
          binary_transfer: workdir.binaryTransfer,
          agent_mode: workdir.agentMode,
          agent_runtimes: workdir.agentRuntimes.toSorted(),
          ...(workdir.commands.size > 0 && {
            commands: Array.from(workdir.commands, ([name, { takesArgs }]) => ({
              name,
              takes_args: takesArgs,
              ...(workdir.sandbox.exemptCommands.includes(name) && UNCONFINED),
            })),
          }),
          ...(!workdir.sandbox.isOn && UNCONFINED),
          ...findAgentsMd(workdir),
        })),
      },
    }),
    audit: (_, result) => (result ? { returned: result.workdirs.length } : {}),
  });

export const listDirectoryTool: MakeTool = (context) =>
  defineTool({
    name: 'list_directory',
    title: 'List a directory',
    description: 'Lists a directory by name. While `has_more`, add `returned` to `offset`.',
    hints: READS,
    input: z.object({
      workdir: field.workdir,
      path: field.directory,
      offset: field.offset,
      limit: z.int().min(1).optional().describe(`At most ${context.limits.maxListEntries}.`),
      depth: z
        .int()
        .min(1)
        .optional()
        .describe(
          'Gives a compact `tree` of names, this many levels deep, not into ignored folders.',
        ),
    }),
    output: z.object({
      ...field.subject,
      entries: z.array(z.object({ name: z.string(), path: z.string(), ...description })).optional(),
      tree: z.record(z.string(), z.array(z.string())).optional(),
      offset: z.int(),
      limit: z.int(),
      returned: z.int(),
      has_more: z.boolean(),
      skipped: z.int(),
      note: z.string().optional(),
    }),
    async run(args, signal) {
      const { files, workdir, path } = await checkTarget(context, args);
      const { defaultListLimit, maxListEntries, maxWalkEntries: maxEntries } = context.limits;
      const { depth, offset } = args;
      const limit = Math.min(args.limit ?? (depth ? Infinity : defaultListLimit), maxListEntries);
      const real = await files.locateThroughLinks(workdir, path);
      // A caller may add `limit` to `offset`, so it is lowered where fewer entries fit.
      const pageOf = (all: unknown[], { length }: unknown[], hasMore: boolean) => ({
        workdir: args.workdir,
        path: args.path,
        offset,
        limit: length < all.length ? length : limit,
        returned: length,
        has_more: hasMore || length < all.length,
        skipped: 0,
      });
      if (!depth) {
        const listing = await files.listDirectory(workdir, real, { offset, limit });
        const entries = takeFitting(listing.entries);
        return { result: { ...pageOf(listing.entries, entries, listing.has_more), entries } };
      }
      const found = await files.listTree(
        workdir,
        real,
        { depth, offset, limit, maxEntries },
        signal,
      );
      const entries = takeFitting(found.entries);
      const tree: Record<string, string[]> = {};
      for (const [directory, name] of entries) (tree[`${directory || '.'}/`] ??= []).push(name);
      const note = found.capped && { note: TOO_MANY };
      return { result: { ...pageOf(found.entries, entries, found.hasMore), ...note, tree } };
    },
    audit: field.auditPathAnd('returned', 'has_more'),
  });

const TOO_MANY = 'There are too many entries to look at all. Narrow `path`, or leave out `depth`.';

export const statFileTool: MakeTool = (context) =>
  defineTool({
    name: 'stat_file',
    title: 'Describe a path',
    description:
      'Gives the type, size, time and revision of a path. A link is described itself, with its `real_path`.',
    hints: READS,
    input: z.object({ workdir: field.workdir, path: field.path }),
    output: z.object({
      ...field.subject,
      ...description,
      mime_type: z.string().nullable(),
      revision: field.revision,
      real_path: field.realPath,
      not_followed: z.string().optional(),
    }),
    async run(args) {
      const { files, workdir, path } = await checkTarget(context, args);
      return { result: { workdir: workdir.alias, ...(await files.describePath(workdir, path)) } };
    },
    audit: field.auditPathAnd('type'),
  });

const description = {
  type: z.enum(['file', 'directory', 'symlink', 'other']),
  size: z.int().nullable(),
  modified_at: z.string(),
};
