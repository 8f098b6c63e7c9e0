import { z } from 'zod';
import type { Bridge } from '../../../contract/bridge.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { defineTool, type Tool } from '../../tool.js';
import * as field from '../files/fields.js';
import { changeRepository } from './change-repository.js';
import { inRepository, name, noVerify, reply } from './fields.js';
import { hookRunner } from './run-hooks.js';

export const pushBranchTool = (settings: ServerSettings, bridge: Bridge | undefined): Tool =>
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
      changeRepository(settings, args, signal, async (session, { workdir, withLease }) => {
        const host = { withLease, runHooks: hookRunner(bridge, workdir, caller, signal) };
        const { push } = await import('../../../git/push.js');
        return push(session, { ...args, stateDir: settings.stateDir }, host);
      }),
    audit: field.auditPathAnd('remote', 'branch', 'commit'),
  });
