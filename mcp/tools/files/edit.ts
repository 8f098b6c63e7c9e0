import { z } from 'zod';
import { ServerFsError } from '../../../contract/errors.js';
import { pathError } from '../../../files/errors.js';
import type { Edited } from '../../../files/text/edit.js';
import type { EditRequest } from '../../../files/text/rewrite.js';
import { defineTool, type MakeTool, type ToolContext } from '../../tool.js';
import { checkTarget, checkWorkdir } from './check-target.js';
import * as field from './fields.js';
import { recorded, writeRecorded } from './record.js';
import { assertWritableText } from './write-text.js';

export const editTextFileTool: MakeTool = (context) =>
  defineTool({
    name: 'edit_text_file',
    title: 'Edit a text file',
    description:
      'Replaces exact text in a file and returns a diff. Edits run in order, and all apply or none does. Write line breaks as LF: the file keeps its own.',
    hints: field.DESTROYS,
    listLimit: { items: context.limits.maxEditsPerCall, code: 'TOO_MANY_EDITS' },
    input: z.object({
      workdir: field.workdir,
      ...fileEdits(context),
      dry_run: dryRun,
      encoding: field.encoding,
    }),
    output: z.object({ ...field.subject, edited: z.boolean(), ...fileResult.shape, ...recorded }),
    async run(args, signal) {
      const { files, ...rest } = await editAll(
        context,
        'edit_text_file',
        { ...args, files: [args] },
        signal,
      );
      return { result: { ...rest, ...(files[0] as FileResult) } };
    },
    audit: (args, result) => ({
      ...field.auditPathAnd('bytes_before', 'bytes_after', 'revision')(args, result),
      ...(result && { edit_count: result.edits_applied }),
      ...(args.dry_run && { dry_run: true }),
    }),
  });

export const editTextFilesTool: MakeTool = (context) =>
  defineTool({
    name: 'edit_text_files',
    title: 'Edit several text files',
    description:
      'As edit_text_file, for several files, which are all checked first. Take each `revision` from search_text.',
    hints: field.DESTROYS,
    listLimit: { items: context.limits.maxEditsPerCall + MAX_FILES, code: 'TOO_MANY_EDITS' },
    input: z.object({
      workdir: field.workdir,
      files: z
        .array(z.object({ ...fileEdits(context), encoding: field.encoding }))
        .min(1)
        .max(MAX_FILES),
      dry_run: dryRun,
    }),
    output: filesResult,
    run: async (args, signal) => ({
      result: await editAll(context, 'edit_text_files', args, signal),
    }),
    audit: (args, result) => ({
      workdir: args.workdir,
      paths: args.files.map(({ path }) => path),
      ...(result && { revisions: result.files.map(({ revision }) => revision) }),
      ...(args.dry_run && { dry_run: true }),
    }),
  });

const MAX_FILES = 50;

const edit = z.object({
  old_text: z.string(),
  new_text: z.string(),
  expected_count: z.int().min(1).default(1).describe('How often `old_text` must occur.'),
  replace_all: z.boolean().default(false).describe('Any number of times, inside longer words too.'),
});

interface FileEdits {
  readonly path: string;
  readonly expected_revision: string;
  readonly edits: readonly z.output<typeof edit>[];
  readonly encoding?: string | undefined;
}

const fileEdits = ({ limits }: ToolContext) => ({
  path: field.path,
  expected_revision: field.expectedRevision,
  edits: z.array(edit).min(1).describe(`At most ${limits.maxEditsPerCall}.`),
});

const dryRun = z.boolean().default(false).describe('Only return the diff.');

const fileResult = z.object({
  path: z.string(),
  edits_applied: z.int(),
  replacements: z.int(),
  bytes_before: z.int(),
  bytes_after: z.int(),
  revision_before: z.string(),
  revision: field.revision,
  diff: z.string(),
  diff_truncated: z.boolean(),
  note: z.string().optional(),
});

type FileResult = z.output<typeof fileResult>;

const filesResult = z.object({
  workdir: z.string(),
  edited: z.boolean(),
  ...recorded,
  files: z.array(fileResult),
});

async function editAll(
  context: ToolContext,
  label: string,
  args: { workdir: string; files: readonly FileEdits[]; dry_run: boolean },
  signal: AbortSignal,
): Promise<z.output<typeof filesResult>> {
  const { files, workdir } = await checkWorkdir(context, args.workdir, { write: true });
  const requests = await files.checkAll(args.files, (file) =>
    toRequest(context, workdir.alias, file),
  );
  const size = args.files.flatMap(textsOf).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (size > workdir.maxWriteBytes) {
    const detail = `No file was changed: the text of all edits is ${size} bytes, and the limit is ${workdir.maxWriteBytes}. Split them up.`;
    throw new ServerFsError('WRITE_TOO_LARGE', detail);
  }
  const write = { label, isShallow: true, paths: requests.map(({ path }) => path) };
  const [edited, change] = args.dry_run
    ? [await files.previewEdits(workdir, requests, signal), { change_id: null }]
    : await writeRecorded(context, { files, workdir }, write, () =>
        files.editFiles(workdir, requests, context.log, signal),
      );
  return { workdir: workdir.alias, edited: !args.dry_run, ...change, files: edited.map(toResult) };
}

const textsOf = ({ edits }: FileEdits): string[] =>
  edits.flatMap(({ old_text, new_text }) => [old_text, new_text]);

async function toRequest(
  context: ToolContext,
  alias: string,
  args: FileEdits,
): Promise<EditRequest> {
  const { limits } = context;
  const target = await checkTarget(context, { workdir: alias, path: args.path }, { write: true });
  const { files, workdir } = target;
  if (args.edits.length > limits.maxEditsPerCall) {
    const detail = `takes at most ${limits.maxEditsPerCall} edits in one call. Split them up.`;
    throw pathError('TOO_MANY_EDITS', workdir, target.path, detail);
  }
  assertWritableText(target, textsOf(args));
  return {
    edits: args.edits,
    expectedRevision: args.expected_revision,
    encoding: await files.encodingNamed(args.encoding),
    maxBytes: workdir.maxWriteBytes,
    path: await files.locate(workdir, target.path),
  };
}

const toResult = ({ request, ...edited }: Edited): FileResult => ({
  path: request.path,
  edits_applied: request.edits.length,
  replacements: edited.replacements,
  bytes_before: edited.bytesBefore,
  bytes_after: edited.bytes.length,
  revision_before: request.expectedRevision,
  revision: edited.revision,
  diff: edited.diff,
  diff_truncated: edited.diff_truncated,
  ...(edited.hasLookAlikes && { note: LOOK_ALIKES }),
});

const LOOK_ALIKES =
  'The file also has an old_text with its accents composed another way, which was not replaced. Search again, and edit with the text of those matches.';
