import { z } from 'zod';
import { pathError } from '../../../files/errors.js';
import { isStorableText } from '../../../files/path.js';
import { defineTool, type MakeTool } from '../../tool.js';
import { checkTarget, type Target } from './check-target.js';
import * as field from './fields.js';
import { recorded, writeOnePath } from './record.js';

export const createTextFileTool: MakeTool = (context) =>
  defineTool({
    name: 'create_text_file',
    title: 'Create a text file',
    description:
      'Creates a UTF-8 file with exactly the given content. It never overwrites: change an existing file with edit_text_file.',
    hints: field.CREATES,
    input: z.object({
      workdir: field.workdir,
      path: field.path,
      content: z.string(),
      parents: field.parents,
    }),
    output: z.object({
      ...field.subject,
      created: z.boolean(),
      bytes_written: z.int(),
      revision: field.revision,
      ...recorded,
    }),
    async run(args) {
      const target = await checkTarget(context, args, { write: true });
      assertWritableText(target, [args.content]);
      const { files, workdir } = target;
      const bytes = Buffer.from(args.content);
      return writeOnePath(
        context,
        target,
        { label: 'create_text_file', isNew: true },
        async (path) => {
          if (args.parents) await files.createParents(workdir, path, context.log);
          const revision = await files.createFile(workdir, path, bytes, context.log);
          return { created: true, bytes_written: bytes.length, revision };
        },
      );
    },
    audit: field.auditPathAnd('bytes_written', 'revision'),
  });

export function assertWritableText({ workdir, path }: Target, texts: readonly string[]): void {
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
