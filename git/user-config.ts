import { toBuffer } from '../files/ignore/bytes.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { type Config, formatConfig, portableConfig, valueOf } from './config.js';
import { toText } from './process.js';
import { readConfig } from './safe-git.js';

export interface UserConfig {
  /** Every setting of the system and the user, with includes resolved. Some may hold secrets. */
  readonly all: Config;
  /** A config file with the identity and the other plain data, and no program or secret. */
  readonly portable: Buffer;
  /** The files that `portable` names. They need not exist. */
  readonly files: readonly string[];
}

/** The user's own settings, as git applies them to a repository, or outside any. */
export async function readUserConfig(
  folders: GitFolders | undefined,
  signal?: AbortSignal,
): Promise<UserConfig> {
  const all = (await readConfig(folders, signal)).user;
  const portable = portableConfig(all).filter(([key]) => !key.startsWith('remote.'));
  return {
    all,
    portable: toBuffer(formatConfig(portable)),
    files: ['core.excludesfile', 'core.attributesfile']
      .map((key) => toText(valueOf(portable, key) ?? ''))
      .filter((path) => path.startsWith('/')),
  };
}
