import { z } from 'zod';
import { defineTool, type MakeTool, READS } from '../../tool.js';
import { checkTarget } from './check-target.js';
import * as field from './fields.js';

export const viewImageTool: MakeTool = (context) =>
  defineTool({
    name: 'view_image',
    title: 'Look at a picture',
    description: 'Shows you a photo or picture of any size, or one `page` of a PDF, scaled to fit.',
    hints: READS,
    input: z.object({ workdir: field.workdir, path: field.path, page: z.int().min(1).default(1) }),
    output: z.object({ path: z.string(), width: z.int(), height: z.int() }),
    async run(args) {
      const { files, workdir, path } = await checkTarget(context, args, { binary: true });
      const real = await files.locateReadable(workdir, path);
      const { bytes, mediaType, width, height } = await files.viewPicture(workdir, real, args.page);
      return {
        result: { path: args.path, width, height },
        content: [{ type: 'image', mimeType: mediaType, data: bytes.toString('base64') }],
      };
    },
    audit: field.auditPathAnd(),
  });
