import { z } from 'zod';
import { defineTool, type MakeTool } from '../../tool.js';
import * as field from '../files/fields.js';
import { recorded, writeRecorded } from '../files/record.js';
import { changeRepository } from './change-repository.js';
import { branch, inRepository, name, paths, reply } from './fields.js';

export const checkoutGitTool: MakeTool = (context) =>
  defineTool({
    name: 'checkout_git',
    title: 'Switch branch or restore files',
    description:
      'Switches to the branch `ref`. With `paths`, restores those from `ref` (HEAD if empty) instead, over any edits.',
    hints: field.DESTROYS,
    input: z.object({ ...inRepository, ref: name, paths: paths.optional() }),
    output: z.object({ ...reply, branch, ...recorded, files: z.array(z.string()) }),
    run: (args, signal) =>
      changeRepository(context, args, signal, async (session, target) => {
        const paths = args.paths?.map((typed) => target.files.checkPath(target.workdir, typed));
        async function record(written: string[], work: () => Promise<void>) {
          const change = { label: 'checkout_git', paths: written };
          return (await writeRecorded(context, target, change, work))[1];
        }
        const { checkout } = await import('../../../git/checkout.js');
        return target.withLease(() => checkout(session, { ref: args.ref, paths }, record));
      }),
    audit: field.auditPathAnd('branch', 'change_id'),
  });
