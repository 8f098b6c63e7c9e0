import type { ServerSettings } from '../../../settings/settings.js';
import { checkWorkdir, type Target } from '../files/check-target.js';

/** The checks of a tool that changes the repository at `path`, which may be the root. */
export async function checkRepository(
  settings: ServerSettings,
  args: { readonly workdir: string; readonly path: string },
): Promise<Target & { withLease: <T>(work: () => Promise<T>) => Promise<T> }> {
  const { files, workdir } = await checkWorkdir(settings, args.workdir, { write: true });
  return {
    files,
    workdir,
    path: files.checkPath(workdir, args.path),
    withLease: (work) => files.withSharedLease(settings.stateDir, workdir, work),
  };
}
