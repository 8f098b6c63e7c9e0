import { hash } from 'node:crypto';
import type { ContentBlock } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { Download } from '../../../files/download.js';
import type { Workdir } from '../../../settings/settings.js';
import { defineTool, type MakeTool, READS, type ToolContext } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';

export const downloadBinaryFileTool: MakeTool = (context) =>
  defineTool({
    name: 'download_binary_file',
    title: 'Download a file',
    description: `Returns the exact bytes of a file as an embedded resource. ${
      hasViewer(context)
        ? 'To look at a picture, use view_image.'
        : 'A PNG, JPEG, GIF or WebP of up to 3.5 MiB also comes as an image.'
    }`,
    hints: READS,
    isDownload: true,
    input: z.object({ workdir: field.workdir, path: field.path }),
    output: z.object({
      ...field.subject,
      size: z.int(),
      mime_type: z.string(),
      sha256: z.string(),
      revision: field.revision,
    }),
    async run(args) {
      const { files, workdir, path: asked } = await checkTarget(context, args, { binary: true });
      const path = await files.locateReadable(workdir, asked);
      const file = await files.download(workdir, path, workdir.maxBinaryTransferBytes);
      return {
        result: {
          workdir: workdir.alias,
          path: args.path,
          size: file.bytes.length,
          mime_type: file.mediaType,
          sha256: hash('sha256', file.bytes),
          revision: file.revision,
        },
        content: contentOf(
          workdir,
          path,
          hasViewer(context) ? { ...file, imageType: undefined } : file,
        ),
      };
    },
    audit: (args, result) => ({
      ...field.auditPathAnd('mime_type', 'revision')(args, result),
      ...(result && { bytes_returned: result.size }),
    }),
  });

const hasViewer = ({ toolGroups }: ToolContext): boolean => toolGroups.has('extraFiles');

/** Sent twice in base64, this still fits the 10 MiB that a stdio client takes by default. */
const MAX_IMAGE_BYTES = 3.5 * 2 ** 20;

function contentOf(workdir: Workdir, path: string, file: Download): ContentBlock[] {
  const blob = file.bytes.toString('base64');
  const uri = `serverfs://${workdir.alias}/${path.split('/').map(percentEncode).join('/')}`;
  const imageType = file.bytes.length <= MAX_IMAGE_BYTES ? file.imageType : undefined;
  return [
    { type: 'resource', resource: { uri, mimeType: file.mediaType, blob } },
    ...(imageType ? [{ type: 'image' as const, mimeType: imageType, data: blob }] : []),
  ];
}

// RFC 3986 reserves five characters that `encodeURIComponent` lets through.
const percentEncode = (name: string): string =>
  encodeURIComponent(name).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
