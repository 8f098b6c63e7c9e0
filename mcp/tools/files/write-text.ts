import { z } from 'zod';
import type { Log } from '../../../contract/log.js';
import { pathError } from '../../../files/errors.js';
import { isStorableText } from '../../../files/path.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { defineTool, type Tool } from '../../tool.js';
import { checkTarget, type Target } from './check-target.js';
import * as field from './fields.js';

export const createTextFileTool = (settings: ServerSettings, log: Log): Tool =>
  defineTool({
    name: 'create_text_file',
    title: 'Create a text file',
    description:
      'Creates a UTF-8 file with exactly the given content. It never overwrites: change an existing file with edit_text_file.',
    hints: field.CREATES,
    input: z.object({
      workdir: field.workdir,
      path: field.path,
      content: z.string().describe('The whole text of the file.'),
      parents: field.parents,
    }),
    output: z.object({
      ...field.subject,
      created: z.boolean(),
      bytes_written: z.int(),
      revision: field.revision,
    }),
    async run(args) {
      const target = await checkTarget(settings, args, { write: true });
      assertWritableText(target, [args.content]);
      const { files, workdir } = target;
      const path = await files.locateNew(workdir, target.path);
      const bytes = Buffer.from(args.content);
      const revision = await files.withSharedLease(settings.lockDir, workdir, async () => {
        if (args.parents) await files.createParents(workdir, path, log);
        return files.createFile(workdir, path, bytes, log);
      });
      const written = { created: true, bytes_written: bytes.length, revision };
      return { result: { workdir: workdir.alias, path, ...written } };
    },
    audit: field.auditPathAnd('bytes_written', 'revision'),
  });

export const editTextFileTool = (settings: ServerSettings, log: Log): Tool =>
  defineTool({
    name: 'edit_text_file',
    title: 'Edit a text file',
    description:
      'Replaces exact text in an existing file and returns a diff. Edits run in order, each on the result of the one before, and either all apply or none does. Write line breaks as LF: they match CRLF too, and the file keeps its endings, encoding and permissions.',
    hints: field.DESTROYS,
    input: z.object({
      workdir: field.workdir,
      path: field.path,
      expected_revision: field.expectedRevision,
      edits: z.array(edit).min(1).describe(`At most ${settings.limits.maxEditsPerCall}.`),
      dry_run: z.boolean().default(false).describe('Return the diff and write nothing.'),
      encoding: field.encoding,
    }),
    output: z.object({
      ...field.subject,
      edited: z.boolean(),
      edits_applied: z.int(),
      bytes_before: z.int(),
      bytes_after: z.int(),
      revision_before: z.string(),
      revision: field.revision,
      diff: z.string(),
      diff_truncated: z.boolean().describe('The diff is cut short. Read the file to see the rest.'),
    }),
    async run(args) {
      const target = await checkTarget(settings, args, { write: true });
      const { files, workdir } = target;
      const { maxEditsPerCall } = settings.limits;
      if (args.edits.length > maxEditsPerCall) {
        const detail = `takes at most ${maxEditsPerCall} edits in one call. Split them up.`;
        throw pathError('TOO_MANY_EDITS', workdir, target.path, detail);
      }
      assertWritableText(
        target,
        args.edits.flatMap(({ old_text, new_text }) => [old_text, new_text]),
      );

      const request = {
        edits: args.edits,
        expectedRevision: args.expected_revision,
        encoding: await files.encodingNamed(args.encoding),
        maxBytes: workdir.maxWriteBytes,
      };
      const path = await files.locate(workdir, target.path);
      const { bytes, bytesBefore, ...edited } = await (args.dry_run
        ? files.previewEdit(workdir, path, request)
        : files.withSharedLease(settings.lockDir, workdir, () =>
            files.editFile(workdir, path, request, log),
          ));
      return {
        result: {
          workdir: workdir.alias,
          path,
          edited: !args.dry_run,
          edits_applied: args.edits.length,
          bytes_before: bytesBefore,
          bytes_after: bytes.length,
          revision_before: args.expected_revision,
          ...edited,
        },
      };
    },
    audit: (args, result) => ({
      ...field.auditPathAnd('bytes_before', 'bytes_after', 'revision')(args, result),
      ...(result && { edit_count: result.edits_applied }),
      ...(args.dry_run && { dry_run: true }),
    }),
  });

const edit = z.object({
  old_text: z.string().describe('Literal text to find. Whitespace counts.'),
  new_text: z.string().describe('Literal text to put in its place.'),
  expected_count: z
    .int()
    .min(1)
    .default(1)
    .describe('How often `old_text` must occur. Every occurrence is replaced.'),
});

function assertWritableText({ workdir, path }: Target, texts: readonly string[]): void {
  if (!texts.every(isStorableText)) {
    const detail = 'was not written: the text holds a NUL or a lone surrogate.';
    throw pathError('BINARY_CONTENT_NOT_ALLOWED', workdir, path, detail);
  }
  const size = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (size > workdir.maxWriteBytes) {
    const detail = `was not written: the text is ${size} bytes, and the limit is ${workdir.maxWriteBytes}.`;
    throw pathError('WRITE_TOO_LARGE', workdir, path, detail);
  }
}
