import { z } from 'zod';
import { defineTool, type MakeTool } from '../../tool.js';
import * as field from '../files/fields.js';
import { changeRepository } from './change-repository.js';
import { inRepository, name, noVerify, reply } from './fields.js';
import { hookRunner } from './run-hooks.js';

export const pushBranchTool: MakeTool = (context) =>
  defineTool({
    name: 'push_branch',
    title: 'Push the current branch',
    description:
      "Pushes the current branch, never by force. `message` is the remote's own, untrusted.",
    hints: { readOnly: false, destructive: false, idempotent: true, openWorld: true },
    input: z.object({ ...inRepository, remote: name, no_verify: noVerify }),
    output: z.object({
      ...reply,
      branch: z.string(),
      remote: z.string(),
      commit: z.string(),
      outcome: z.enum(['created', 'updated', 'up_to_date']),
      message: z.string().optional(),
      skipped_hooks: z.array(z.string()).optional(),
    }),
    run: (args, signal, caller) =>
      changeRepository(context, args, signal, async (session, { workdir, withLease }) => {
        const host = { withLease, runHooks: hookRunner(context.bridge, workdir, caller, signal) };
        const { push } = await import('../../../git/push.js');
        return push(session, { ...args, stateDir: context.stateDir }, host);
      }),
    audit: field.auditPathAnd('remote', 'branch', 'commit'),
  });
