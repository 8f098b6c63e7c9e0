import { ServerFsError } from '../../../contract/errors.js';
import { findWorkdir } from '../../../contract/policy.js';
import { checkPath } from '../../../files/check-path.js';
import { assertChangeable } from '../../../files/filters.js';
import type { ServerSettings, Workdir } from '../../../settings/settings.js';

export interface Target {
  readonly workdir: Workdir;
  /** Normalised. */
  readonly path: string;
}

/** The checks that every file tool begins with, in the order that decides which code is sent. */
export function passGates(
  settings: ServerSettings,
  args: { readonly workdir: string; readonly path: string },
  needs: { readonly write?: boolean; readonly binary?: boolean } = {},
): Target {
  const workdir = findWorkdir(settings.workdirs, args.workdir);
  if (needs.write && workdir.readOnly) {
    throw new ServerFsError(
      'WORKDIR_READ_ONLY',
      `${workdir.alias} is read-only. list_workdirs shows which workdirs take changes.`,
    );
  }
  if (needs.binary && !workdir.binaryTransfer) {
    throw new ServerFsError(
      'BINARY_TRANSFER_DISABLED',
      `binary transfer is off in ${workdir.alias}. list_workdirs shows where it is on.`,
    );
  }
  const path = checkPath(workdir, args.path);
  if (needs.write) assertChangeable(workdir, path);
  return { workdir, path };
}
