import { z } from 'zod';
import type { Match } from '../../../files/search/match-page.js';
import { jsonLength, PAGE_LENGTH } from '../../reply-size.js';
import { defineTool, type MakeTool, READS, type ToolContext } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';
import { summarise, summaryFields } from './search-summary.js';

export const findFilesTool: MakeTool = (context) =>
  defineTool({
    name: 'find_files',
    title: 'Find files by name',
    description: 'Finds files below a directory by a glob, in path order.',
    hints: READS,
    input: z.object({
      workdir: field.workdir,
      pattern: glob
        .refine((pattern) => pattern.split('**/').length <= 5, 'may hold "**/" at most 4 times')
        .describe(
          'Case-sensitive, with *, ?, [set], {a,b} and **. "*.md" matches a name at any depth, and "docs/**/*.md" a path below `path`.',
        ),
      path: field.directory,
      limit: resultLimit(context),
      offset: field.offset,
      include_ignored: includeIgnored.default(true),
    }),
    output: z.object({ matches: z.array(z.object({ path: z.string() })), ...summaryFields }),
    async run(args, signal) {
      const { files, workdir, path } = await checkTarget(context, args);
      const { limits } = context;
      const request = {
        ...args,
        limit: Math.min(args.limit, limits.maxSearchResults),
        includeIgnored: args.include_ignored,
        maxEntries: limits.maxWalkEntries,
        timeoutMs: limits.searchTimeoutMs,
      };
      const real = await files.locateThroughLinks(workdir, path);
      const found = await files.findFiles(workdir, real, request, signal);
      const { matches, ignoredMatches } = found;
      const notes = [
        ignoredMatches > 0 &&
          `Ignored files, such as dependencies or build output, are ${ignoredMatches} of these ${matches.length}. Pass include_ignored: false to leave them out.`,
        found.capped &&
          args.include_ignored &&
          'With include_ignored: false, more entries are looked at.',
        matches.length === 0 &&
          args.pattern.startsWith('!') &&
          'A leading "!" is part of the name here. It does not exclude.',
      ];
      return { result: summarise(found, args.offset, notes) };
    },
    audit: field.auditPathAnd('returned', 'truncated'),
  });

export const searchTextTool: MakeTool = (context) =>
  defineTool({
    name: 'search_text',
    title: 'Search file contents',
    description: `Finds the lines that hold a text, below a directory or in one file, in path order${field.alsoDocuments(context)}. \`passed_over\` counts what it skips.`,
    hints: READS,
    input: z.object({
      workdir: field.workdir,
      query: z.string().max(16_384).describe('One line. Literal, unless `regex` is true.'),
      path: field.directory.describe('A directory or one file.'),
      glob: glob
        .nullable()
        .default(null)
        .describe('Such as "*.{ts,tsx}", or "!test/**" to exclude.'),
      case_sensitive: z.boolean().default(true),
      limit: resultLimit(context),
      offset: field.offset,
      regex: z.boolean().default(false).describe("In ripgrep's syntax, with no look-around."),
      context_lines: z
        .int()
        .min(0)
        .default(0)
        .describe(`Before and after each match. At most ${MAX_CONTEXT_LINES}.`),
      files_only: z.boolean().default(false).describe('Give each file once, with no lines.'),
      include_ignored: includeIgnored.default(false),
      encoding: field.encoding,
    }),
    output: z.object({
      matches: z.array(match),
      total: z.int(),
      total_is_minimum: z.boolean().optional(),
      ...summaryFields,
    }),
    async run(args, signal) {
      const { files, workdir, path } = await checkTarget(context, args);
      const { limits } = context;
      const request = {
        ...args,
        glob: args.glob ?? undefined,
        caseSensitive: args.case_sensitive,
        includeIgnored: args.include_ignored,
        encoding: await files.encodingNamed(args.encoding),
        limit: Math.min(args.limit, limits.maxSearchResults),
        contextLines: args.files_only ? 0 : Math.min(args.context_lines, MAX_CONTEXT_LINES),
        filesOnly: args.files_only,
        readsDocuments: field.readsDocuments(context),
        maxBytes: workdir.maxReadBytes,
        maxFileBytes: limits.searchMaxFileBytes,
        timeoutMs: limits.searchTimeoutMs,
      };
      const real = await files.locateThroughLinks(workdir, path);
      const found = await files.searchText(workdir, real, request, signal);
      const lookedAtNothing = !found.hadFiles && !found.timedOut;
      const why = args.glob ? 'Check `glob`, which is relative to `path`.' : 'Check `path`.';
      const notes = [
        lookedAtNothing && `No file was searched. ${why}`,
        found.missesOtherAccents &&
          'An accent may be stored apart from its letter, and inside a [set] or in a very long query that form is not matched. Write (é|è), not [éè].',
      ];
      const matches = found.matches.map((match) => fitContext(match));
      const total = { total: found.total, ...(found.isTotalCut && { total_is_minimum: true }) };
      return { result: { ...total, ...summarise({ ...found, matches }, args.offset, notes) } };
    },
    audit: field.auditPathAnd('returned', 'truncated'),
  });

const MAX_CONTEXT_LINES = 10;

/** A page has at least one match. Long lines full of quotes can make that one too large as JSON. */
function fitContext(match: Match, length = 1000): Match {
  if (jsonLength(match) <= PAGE_LENGTH || length < 100) return match;
  const cut = (line: string): string =>
    line.length > length ? `${line.slice(0, length).toWellFormed()}…` : line;
  const shorter = { ...match, before: match.before?.map(cut), after: match.after?.map(cut) };
  return fitContext(shorter, length / 2);
}

const glob = z.string().max(1024);

const includeIgnored = z.boolean().describe('Include what .gitignore names.');

const resultLimit = ({ limits }: ToolContext): z.ZodDefault<z.ZodInt> =>
  field.limit(limits.defaultSearchResults, limits.maxSearchResults);

const match = z.object({
  path: z.string(),
  line: z.int().optional(),
  where: z.string().optional(),
  text: z.string().optional(),
  revision: z.string(),
  text_truncated: z.boolean().optional(),
  before: z.array(z.string()).optional(),
  after: z.array(z.string()).optional(),
});
