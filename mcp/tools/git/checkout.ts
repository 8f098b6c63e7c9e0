import { z } from 'zod';
import type { Log } from '../../../contract/log.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { defineTool, type Tool } from '../../tool.js';
import * as field from '../files/fields.js';
import { recorded, writeRecorded } from '../files/record.js';
import { checkRepository } from './check-repository.js';
import { branch, inRepository, name, paths, reply } from './fields.js';

export const checkoutGitTool = (settings: ServerSettings, log: Log): Tool =>
  defineTool({
    name: 'checkout_git',
    title: 'Switch branch or restore files',
    description:
      'Switches to the branch `ref`. With `paths`, restores those from `ref` (HEAD if empty) instead, over any edits.',
    hints: field.DESTROYS,
    input: z.object({ ...inRepository, ref: name, paths: paths.optional() }),
    output: z.object({ ...reply, branch, ...recorded, files: z.array(z.string()) }),
    async run(args, signal) {
      const target = await checkRepository(settings, args);
      const { files, workdir, path } = target;
      const paths = args.paths?.map((typed) => files.checkPath(workdir, typed));
      const record = async (written: string[], work: () => Promise<void>) =>
        (
          await writeRecorded(
            settings,
            log,
            target,
            { label: 'checkout_git', paths: written },
            work,
          )
        )[1];
      const { checkout } = await import('../../../git/checkout.js');
      const done = await target.withLease(() =>
        checkout(workdir, { path, ref: args.ref, paths }, record, signal),
      );
      return { result: { workdir: workdir.alias, ...done } };
    },
    audit: field.auditPathAnd('branch', 'change_id'),
  });
