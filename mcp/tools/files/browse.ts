import { z } from 'zod';
import { findAgentsMd } from '../../../files/agents-md.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { defineTool, READS, type Tool } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';

const UNCONFINED = { sandbox: 'off' } as const;

export const listWorkdirsTool = (settings: ServerSettings): Tool =>
  defineTool({
    name: 'list_workdirs',
    title: 'List workdirs',
    description:
      'Lists the folders that this server offers and what each allows. Call it first: the other tools name a folder by its alias.',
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
          agents_md: z.string().optional().describe("The file with the project's own guidance."),
        }),
      ),
    }),
    run: () => ({
      result: {
        workdirs: settings.workdirs.map((workdir) => ({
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

export const listDirectoryTool = (settings: ServerSettings): Tool =>
  defineTool({
    name: 'list_directory',
    title: 'List a directory',
    description:
      "Lists one page of a directory's entries, by name. While `has_more` is true, add `limit` to `offset` for the next page. Entries that the server filters are left out.",
    hints: READS,
    input: z.object({
      workdir: field.workdir,
      path: field.directory,
      offset: field.offset,
      limit: field.limit(settings.limits.defaultListLimit, settings.limits.maxListEntries),
    }),
    output: z.object({
      ...field.subject,
      entries: z.array(z.object({ name: z.string(), path: z.string(), ...description })),
      offset: z.int(),
      limit: z.int(),
      returned: z.int(),
      has_more: z.boolean(),
      skipped: z.int().describe('Always 0.'),
    }),
    async run(args, signal) {
      const { files, workdir, path } = await checkTarget(settings, args);
      const page = { ...args, limit: Math.min(args.limit, settings.limits.maxListEntries) };
      const listing = await files.listDirectory(
        workdir,
        await files.locateThroughLinks(workdir, path),
        page,
        signal,
      );
      return { result: { ...page, ...listing, returned: listing.entries.length, skipped: 0 } };
    },
    audit: field.auditPathAnd('returned', 'has_more'),
  });

export const statFileTool = (settings: ServerSettings): Tool =>
  defineTool({
    name: 'stat_file',
    title: 'Describe a path',
    description:
      'Gives the type, size, modification time and revision of a file or directory. "" is the workdir root. A symbolic link is described itself, with the `real_path` that it leads to.',
    hints: READS,
    input: z.object({ workdir: field.workdir, path: field.path }),
    output: z.object({
      ...field.subject,
      ...description,
      mime_type: z.string().nullable(),
      revision: field.revision,
      real_path: field.realPath,
      not_followed: z.string().optional().describe('Why reads do not follow this link.'),
    }),
    async run(args) {
      const { files, workdir, path } = await checkTarget(settings, args);
      return { result: { workdir: workdir.alias, ...(await files.describePath(workdir, path)) } };
    },
    audit: field.auditPathAnd('type'),
  });

const description = {
  type: z.enum(['file', 'directory', 'symlink', 'other']),
  size: z.int().nullable(),
  modified_at: z.string(),
};
