import { z } from 'zod';
import { ServerFsError } from '../../../contract/errors.js';
import { findWorkdir } from '../../../contract/policy.js';
import type { Page, PageRequest } from '../../../files/text/read.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { defineTool, READS, type Tool } from '../../tool.js';
import { checkTarget, type Target } from './check-target.js';
import * as field from './fields.js';

export const readTextFileTool = (settings: ServerSettings): Tool =>
  defineTool({
    name: 'read_text_file',
    title: 'Read a text file',
    description:
      'Reads a page of whole lines from a text file of any size, with line endings as they are on disk. While `has_more` is true, go on from `next_start_line`. A line too long for one page comes in pieces, marked `line_truncated`: for its next piece pass the same `start_line`, and `next_line_offset` as `line_offset`. `tail_lines` reads the end of a log.',
    hints: READS,
    input: z.object({
      workdir: field.workdir,
      path: field.path,
      start_line: z.int().min(1).default(1).describe('The first line is 1.'),
      max_lines: z.int().min(1).default(200).describe("Lowered to the workdir's limit if higher."),
      line_offset: z
        .int()
        .min(0)
        .default(0)
        .describe("Goes on inside `start_line`. Pass the last page's `next_line_offset`."),
      tail_lines: z
        .int()
        .min(1)
        .optional()
        .describe('Reads this many last lines instead, or as many of them as fit in a page.'),
      encoding: field.encoding,
    }),
    output: z.object({
      ...field.subject,
      ...page,
      tail_truncated: z
        .boolean()
        .optional()
        .describe('Not all of `tail_lines` fit. The rest come before `start_line`.'),
    }),
    async run(args, signal) {
      const target = await checkTarget(settings, args);
      const { files, workdir } = target;
      const { tail_lines: last } = args;
      if (last !== undefined && (args.start_line > 1 || args.line_offset > 0)) {
        const detail =
          'tail_lines: cannot go with start_line or line_offset. Pass one or the other.';
        throw new ServerFsError('INVALID_REQUEST', detail);
      }
      const request = {
        from: last ? { last } : { line: args.start_line, column: args.line_offset },
        maxLines: Math.min(last ?? args.max_lines, workdir.maxReadLines),
        maxBytes: workdir.maxReadBytes,
        encoding: await files.encodingNamed(args.encoding),
      };
      const found = await readLocated(target, request, signal);
      return { result: { workdir: workdir.alias, path: args.path, ...found } };
    },
    audit: field.auditPathAnd('has_more', 'bytes_returned', 'start_line', 'end_line'),
  });

export const readTextFilesTool = (settings: ServerSettings): Tool =>
  defineTool({
    name: 'read_text_files',
    title: 'Read several text files',
    description:
      'Reads the beginning of several text files at once. They share the size of one read_text_file page, which is the tool to go on with where `has_more` is true. A file that fails has an `error`, and the others are still read.',
    hints: READS,
    input: z.object({ workdir: field.workdir, paths: z.array(field.path).min(1).max(MAX_PATHS) }),
    output: z.object({
      workdir: z.string(),
      files: z.array(fileResult),
      bytes_returned: z.int(),
    }),
    async run(args, signal) {
      const workdir = findWorkdir(settings.workdirs, args.workdir);
      const files: FileResult[] = [];
      let used = 0;
      for (const path of args.paths) {
        const read = await readWithin(
          settings,
          { ...args, path },
          workdir.maxReadBytes - used,
          signal,
        );
        used += read.bytes_returned;
        files.push(read);
      }
      return { result: { workdir: workdir.alias, files, bytes_returned: used } };
    },
    audit: ({ workdir, paths }, result) => ({
      workdir,
      paths,
      ...(result && { bytes_returned: result.bytes_returned }),
    }),
  });

const MAX_PATHS = 50;

const lineNumber = z
  .int()
  .nullable()
  .describe('Null only for `tail_lines` in a large file, whose lines are not counted.');

const page = {
  start_line: lineNumber,
  end_line: lineNumber,
  content: z.string(),
  bytes_returned: z.int(),
  has_more: z.boolean(),
  next_start_line: z.int().nullable(),
  line_truncated: z.boolean().describe('The content is a piece of one long line.'),
  next_line_offset: z.int().nullable(),
  revision: field.revision,
  real_path: field.realPath,
};

const fileResult = z.object({
  path: z.string(),
  ...page,
  start_line: z.int().nullable(),
  end_line: z.int().nullable(),
  content: z.string().nullable(),
  revision: field.revision.nullable(),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
});
type FileResult = z.infer<typeof fileResult>;

const NOTHING_READ = {
  start_line: null,
  end_line: null,
  content: null,
  bytes_returned: 0,
  has_more: false,
  next_start_line: null,
  line_truncated: false,
  next_line_offset: null,
  revision: null,
};

async function readLocated(
  { files, workdir, path }: Target,
  request: PageRequest,
  signal: AbortSignal,
): Promise<Page & { real_path?: string }> {
  try {
    // Most paths are exact, and locating those would open them a second time.
    return await files.readPage(workdir, path, request, signal);
  } catch (error) {
    const real = await files.locateReadable(workdir, path);
    if (real === path) throw error;
    return { ...(await files.readPage(workdir, real, request, signal)), real_path: real };
  }
}

async function readWithin(
  settings: ServerSettings,
  args: { readonly workdir: string; readonly path: string },
  maxBytes: number,
  signal: AbortSignal,
): Promise<FileResult> {
  const { path } = args;
  try {
    const target = await checkTarget(settings, args);
    const request = { maxLines: target.workdir.maxReadLines, maxBytes };
    const found = await readLocated(target, request, signal);
    if (found.bytes_returned <= maxBytes) return { path, ...found, error: null };
    // The reply is full, and a page never holds less than one character.
    return { path, ...NOTHING_READ, content: '', has_more: true, next_start_line: 1, error: null };
  } catch (error) {
    if (!(error instanceof ServerFsError)) throw error;
    return { path, ...NOTHING_READ, error: { code: error.code, message: error.message } };
  }
}
