import { homedir } from 'node:os';
import { join } from 'node:path';
import { findGitFolders, type GitFolders } from '../files/ignore/git-folders.js';
import { readUserConfig, type UserConfig } from '../git/user-config.js';
import { readIfThere } from './look.js';

/** Asks git for the user's settings in each workdir, and again only once one of their files has changed. */
export class GitIdentities {
  readonly #known = new Map<string, { readonly state: string; readonly config: UserConfig }>();

  /** `undefined` on a machine with no git. */
  async of(root: string, signal: AbortSignal): Promise<UserConfig | undefined> {
    const folders = findGitFolders(root);
    const state = stateOf(folders);
    const known = this.#known.get(root);
    if (known?.state === state) return known.config;
    const config = await readUserConfig(folders, signal).catch(() => undefined);
    // Only git knows which files an include leads to.
    const hasIncludes = config?.all.some(([key]) => key.startsWith('include'));
    if (config && !hasIncludes) this.#known.set(root, { state, config });
    return config;
  }
}

function stateOf(folders: GitFolders | undefined): string {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM } = process.env;
  const files = [
    GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    GIT_CONFIG_GLOBAL ?? join(homedir(), '.gitconfig'),
    join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/config'),
  ];
  return JSON.stringify([folders, files.map(readIfThere)]);
}
