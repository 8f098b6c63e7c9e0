import { ServerFsError } from '../../../contract/errors.js';
import { findWorkdir } from '../../../contract/policy.js';
import type { ServerSettings, Workdir } from '../../../settings/settings.js';

type Files = typeof import('../../../files/operations.js');

export interface Target {
  readonly files: Files;
  readonly workdir: Workdir;
  /** Normalised. */
  readonly path: string;
}

interface RequiredAccess {
  readonly write?: boolean;
  readonly binary?: boolean;
}

/** The checks that every file tool begins with, in the order that decides which code is sent. */
export async function checkTarget(
  settings: ServerSettings,
  args: { readonly workdir: string; readonly path: string },
  needs: RequiredAccess = {},
): Promise<Target> {
  const { files, workdir } = await checkWorkdir(settings, args.workdir, needs);
  const path = files.checkPath(workdir, args.path);
  if (needs.write) files.assertChangeable(workdir, path);
  return { files, workdir, path };
}

/** The part of those checks that needs no path. */
export async function checkWorkdir(
  settings: ServerSettings,
  alias: string,
  needs: RequiredAccess,
): Promise<Omit<Target, 'path'>> {
  const workdir = findWorkdir(settings.workdirs, alias);
  if (needs.write) assertWritable(workdir);
  if (needs.binary && !workdir.binaryTransfer) {
    throw new ServerFsError(
      'BINARY_TRANSFER_DISABLED',
      `binary transfer is off in ${workdir.alias}. list_workdirs shows where it is on.`,
    );
  }
  return { files: await loadFiles(), workdir };
}

export function assertWritable(workdir: Workdir): void {
  if (!workdir.readOnly) return;
  throw new ServerFsError(
    'WORKDIR_READ_ONLY',
    `${workdir.alias} is read-only. list_workdirs shows which workdirs take changes.`,
  );
}

let loaded: Promise<Files> | undefined;

const loadFiles = (): Promise<Files> => (loaded ??= import('../../../files/operations.js'));
