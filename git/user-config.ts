import { toBuffer } from '../files/ignore/bytes.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { type Config, formatConfig, portableConfig, valueOf } from './config.js';
import { toText } from './process.js';
import { readConfig } from './safe-git.js';

export interface UserConfig {
  /** Every setting of the system and the user, with includes resolved. Some may hold secrets. */
  readonly all: Config;
  /** A config file for a sandbox: the identity, and what decides a commit's content. It has no login. */
  readonly portable: Buffer;
  /** The files that `portable` names. They need not exist. */
  readonly files: readonly string[];
}

/** Without its filter, git would commit a file of LFS whole. Such programs then run in the sandbox. */
const FOR_SANDBOX = /^(?:filter\..+|merge\..+\.driver|init\.defaultbranch|safe\.directory)$/;

/** The user's own settings, as git applies them to a repository, or outside any. */
export async function readUserConfig(
  folders: GitFolders | undefined,
  signal?: AbortSignal,
): Promise<UserConfig> {
  const all = (await readConfig(folders, signal)).user;
  const portable = [
    ...portableConfig(all).filter(([key]) => !key.startsWith('remote.')),
    ...all.filter(([key]) => FOR_SANDBOX.test(key)),
  ];
  return {
    all,
    portable: toBuffer(formatConfig(portable)),
    files: ['core.excludesfile', 'core.attributesfile']
      .map((key) => toText(valueOf(portable, key) ?? ''))
      .filter((path) => path.startsWith('/')),
  };
}
