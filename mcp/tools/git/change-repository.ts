import type { HookHost } from '../../../git/hooks.js';
import type { Session } from '../../../git/session.js';
import { type ToolContext } from '../../tool.js';
import { checkWorkdir, type Target } from '../files/check-target.js';

/** Runs a tool's work on the repository at `path`, when no other git tool is changing the workdir. */
export async function changeRepository<Result extends object>(
  context: ToolContext,
  args: { readonly workdir: string; readonly path: string },
  signal: AbortSignal,
  work: (session: Session, target: Target & Pick<HookHost, 'withLease'>) => Promise<Result>,
): Promise<{ result: Result & { workdir: string; repository: string; notes?: string[] } }> {
  const { files, workdir } = await checkWorkdir(context, args.workdir, { write: true });
  const path = files.checkPath(workdir, args.path);
  const withLease: HookHost['withLease'] = (step) =>
    files.withSharedLease(context.stateDir, workdir, step);
  const { withTurn } = await import('../../../git/session.js');
  const result = await withTurn(workdir, path, signal, (session) =>
    work(session, { files, workdir, path, withLease }),
  );
  return { result: { workdir: workdir.alias, ...result } };
}
