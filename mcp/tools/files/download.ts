import { createHash } from 'node:crypto';
import type { ContentBlock } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { pathError } from '../../../files/errors.js';
import { locateReadable } from '../../../files/locate.js';
import { mediaTypeOf, viewableImageType } from '../../../files/media-type.js';
import { openFile, withOpened } from '../../../files/open.js';
import { readBytes } from '../../../files/read-bytes.js';
import { assertUnchanged, revisionOf } from '../../../files/revision.js';
import type { ServerSettings, Workdir } from '../../../settings/settings.js';
import { defineTool, type Tool } from '../../tool.js';
import * as field from './fields.js';
import { passGates } from './gates.js';

export const downloadBinaryFileTool = (settings: ServerSettings): Tool =>
  defineTool({
    name: 'download_binary_file',
    title: 'Download a file',
    description:
      'Returns the exact bytes of a file as an embedded resource. A PNG, JPEG, GIF or WebP of up to 3.5 MiB also comes as an image to look at. It needs `binary_transfer` in the workdir.',
    hints: field.READS,
    input: z.object({ workdir: field.workdir, path: field.path }),
    output: z.object({
      ...field.subject,
      size: z.int(),
      mime_type: z.string(),
      sha256: z.string(),
      revision: field.revision,
    }),
    async run(args) {
      const { workdir, path: asked } = passGates(settings, args, { binary: true });
      const path = await locateReadable(workdir, asked);
      const { bytes, revision } = await readWhole(workdir, path);
      return {
        result: {
          workdir: workdir.alias,
          path: args.path,
          size: bytes.length,
          mime_type: mediaTypeOf(path),
          sha256: createHash('sha256').update(bytes).digest('hex'),
          revision,
        },
        content: contentOf(workdir, path, bytes),
      };
    },
    audit: (args, result) => ({
      ...field.auditing('mime_type', 'revision')(args, result),
      ...(result && { bytes_returned: result.size }),
    }),
  });

/** Sent twice in base64, this still fits the 10 MiB that a stdio client takes by default. */
const MAX_IMAGE_BYTES = 3.5 * 2 ** 20;

function readWhole(workdir: Workdir, path: string): Promise<{ bytes: Buffer; revision: string }> {
  return withOpened(openFile, workdir, path, async (file) => {
    const size = Number(file.stats.size);
    if (size > workdir.maxBinaryTransferBytes) {
      const detail = `is ${size} bytes, and the transfer limit is ${workdir.maxBinaryTransferBytes}.`;
      throw pathError('BINARY_FILE_TOO_LARGE', workdir, path, detail);
    }
    const bytes = await readBytes(workdir, path, file, Buffer.allocUnsafe(size));
    assertUnchanged(workdir, path, file);
    return { bytes, revision: revisionOf(file.stats) };
  });
}

function contentOf(workdir: Workdir, path: string, bytes: Buffer): ContentBlock[] {
  const blob = bytes.toString('base64');
  const uri = `serverfs://${workdir.alias}/${path.split('/').map(percentEncode).join('/')}`;
  const imageType = bytes.length <= MAX_IMAGE_BYTES ? viewableImageType(bytes) : undefined;
  return [
    { type: 'resource', resource: { uri, mimeType: mediaTypeOf(path), blob } },
    ...(imageType ? [{ type: 'image' as const, mimeType: imageType, data: blob }] : []),
  ];
}

// RFC 3986 reserves five characters that `encodeURIComponent` lets through.
const percentEncode = (name: string): string =>
  encodeURIComponent(name).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
