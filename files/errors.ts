import { type ErrorCode, ServerFsError, systemCodeOf } from '../contract/errors.js';
import type { Folder } from '../settings/settings.js';

export const pathError = (
  code: ErrorCode,
  folder: Folder,
  path: string,
  detail: string,
): ServerFsError => new ServerFsError(code, `${folder.alias}:${path || '.'} ${detail}`);

export const hasCode = (error: unknown, code: ErrorCode): boolean =>
  error instanceof ServerFsError && error.code === code;

/** Rewords a system error, whose own message holds host paths. Other errors pass through. */
export const readError = (error: unknown, folder: Folder, path: string): unknown =>
  reword(error, folder, path, (code) => ['ACCESS_DENIED', `cannot be read (${code}).`]);

export const writeError = (error: unknown, folder: Folder, path: string): unknown =>
  reword(error, folder, path, (code) => [
    'MUTATION_IO_ERROR',
    `was not changed: ${WRITE_CAUSES[code] ?? 'the write failed'} (${code}).`,
  ]);

export const USE_REAL_PATH = 'Only reads follow a link. stat_file gives the real path.';

type Wording = readonly [code: ErrorCode, detail: string];

function reword(
  error: unknown,
  folder: Folder,
  path: string,
  otherwise: (systemCode: string) => Wording,
): unknown {
  const systemCode = systemCodeOf(error);
  if (systemCode === undefined || !/^E[A-Z0-9]+$/.test(systemCode)) return error;
  const [code, detail] = WORDINGS[systemCode] ?? otherwise(systemCode);
  return pathError(code, folder, path, detail);
}

const NO_PERMISSION: Wording = [
  'ACCESS_DENIED',
  "has permissions that deny access to the server's user.",
];
const NO_DESCRIPTORS: Wording = [
  'RESOURCE_EXHAUSTED',
  'cannot be opened: the server has too many files open. Try again shortly.',
];

const WORDINGS: Readonly<Record<string, Wording>> = {
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  EMFILE: NO_DESCRIPTORS,
  ENFILE: NO_DESCRIPTORS,
  ENOENT: ['PATH_NOT_FOUND', 'does not exist. list_directory shows what does.'],
  ENOTDIR: ['NOT_A_DIRECTORY', 'has a parent that is not a directory.'],
  ELOOP: ['SYMLINK_NOT_ALLOWED', `passes through a symbolic link. ${USE_REAL_PATH}`],
  ENAMETOOLONG: ['ACCESS_DENIED', 'is too long for the file system. A name holds 255 bytes.'],
  EEXIST: ['PATH_ALREADY_EXISTS', 'already exists. Choose another name, or change what is there.'],
  ENOTEMPTY: ['DIRECTORY_NOT_EMPTY', 'is not empty. Delete its entries first.'],
};

const WRITE_CAUSES: Readonly<Record<string, string>> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would pass a size limit of the system',
  EROFS: 'the file system is mounted read-only',
  EXDEV: 'the destination is on another file system, so copy and delete instead',
};
