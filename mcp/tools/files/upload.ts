import { hash } from 'node:crypto';
import { z } from 'zod';
import { type ErrorCode, ServerFsError } from '../../../contract/errors.js';
import { defineTool, type MakeTool, type ToolContext } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';
import { recorded, writeOnePath } from './record.js';

export const uploadBinaryFileTool: MakeTool = (context) =>
  defineTool({
    name: 'upload_binary_file',
    title: 'Upload a file',
    description:
      'Stores the bytes of `data_base64` or `file` as a new file. To replace one, pass `overwrite` and `expected_revision`.',
    hints: { ...field.DESTROYS, idempotent: false },
    meta: context.fileIngress && { 'openai/fileParams': ['file'] },
    input,
    output: z.object({
      ...field.subject,
      created: z.boolean(),
      replaced: z.boolean(),
      bytes_written: z.int(),
      sha256: z.string(),
      revision_before: z.string().nullable(),
      revision: field.revision,
      ...recorded,
    }),
    async run(args, signal) {
      const target = await checkTarget(context, args, { write: true, binary: true });
      const { files, workdir } = target;
      const before = revisionToReplace(args);
      const bytes = await obtainBytes(args, context, workdir.maxBinaryTransferBytes, signal);
      const isNew = before === null;
      return writeOnePath(
        context,
        target,
        { label: 'upload_binary_file', isNew },
        async (path) => ({
          created: isNew,
          replaced: !isNew,
          bytes_written: bytes.length,
          sha256: hash('sha256', bytes),
          revision_before: before,
          revision: isNew
            ? await files.createFile(workdir, path, bytes, context.log)
            : await files.replaceFile(workdir, { path, bytes, revision: before }, context.log),
        }),
      );
    },
    audit: field.auditPathAnd('bytes_written', 'revision'),
  });

const input = z.object({
  workdir: field.workdir,
  path: field.path,
  data_base64: z
    .string()
    .nullable()
    .default(null)
    .describe('Standard base64, padded, with no whitespace.'),
  // ChatGPT, not its model, chooses these fields, and may add one.
  file: z
    .looseObject({
      download_url: z.string(),
      file_id: z.string(),
      mime_type: z.string().optional(),
      file_name: z.string().optional(),
    })
    .optional()
    .describe('A file from the chat. ChatGPT fills this in.'),
  overwrite: z.boolean().default(false),
  expected_revision: field.expectedRevision.nullable().default(null),
});
type Upload = z.output<typeof input>;

const REFUSALS = {
  EXPECTED_REVISION_REQUIRED: '`overwrite` needs `expected_revision`. stat_file gives it.',
  EXPECTED_REVISION_NOT_ALLOWED: '`expected_revision` goes only with `overwrite`.',
  BINARY_SOURCE_REQUIRED: 'pass `data_base64` or `file`.',
  BINARY_SOURCE_CONFLICT: 'pass `data_base64` or `file`, not both.',
  FILE_INGRESS_DISABLED: 'this server takes no `file`. Pass `data_base64` instead.',
  INVALID_BASE64: '`data_base64` must be standard base64, padded, with no whitespace or prefix.',
} satisfies Partial<Record<ErrorCode, string>>;

const refusal = (code: keyof typeof REFUSALS): Error => new ServerFsError(code, REFUSALS[code]);

function revisionToReplace({ overwrite, expected_revision }: Upload): string | null {
  if (overwrite && expected_revision === null) throw refusal('EXPECTED_REVISION_REQUIRED');
  if (!overwrite && expected_revision !== null) throw refusal('EXPECTED_REVISION_NOT_ALLOWED');
  return expected_revision;
}

async function obtainBytes(
  { data_base64, file }: Upload,
  { fileIngress }: ToolContext,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Buffer> {
  if (data_base64 !== null && file) throw refusal('BINARY_SOURCE_CONFLICT');
  if (data_base64 !== null) return decodeBase64(data_base64, maxBytes);
  if (!file) throw refusal('BINARY_SOURCE_REQUIRED');
  if (!fileIngress) throw refusal('FILE_INGRESS_DISABLED');
  const { fetchAttachment } = await import('../../../ingress/client.js');
  return fetchAttachment(fileIngress, file.download_url, maxBytes, signal);
}

function decodeBase64(text: string, maxBytes: number): Buffer {
  const size = Buffer.byteLength(text, 'base64');
  if (size > maxBytes) {
    const detail = `the data is ${size} bytes, and the transfer limit is ${maxBytes}.`;
    throw new ServerFsError('BINARY_PAYLOAD_TOO_LARGE', detail);
  }
  // Node's decoder skips what it does not understand, which would store a damaged file.
  if (text.length % 4 !== 0 || /[^A-Za-z0-9+/]/.test(text.replace(/={1,2}$/, ''))) {
    throw refusal('INVALID_BASE64');
  }
  return Buffer.from(text, 'base64');
}
