import type { Environment } from '../../contract/environment.js';
import { spellPath } from '../../linux/names.js';
import { type ByteString, statusAt, toBuffer, toByteString } from './bytes.js';
import { type GitConfig, readGitConfig } from './git-config.js';
import { followDotGit, type GitFolders, hasHead } from './git-folders.js';
import { Patterns } from './patterns.js';
import { TrackedPaths } from './tracked-paths.js';

/** What a repository knows about ignoring, apart from its `.gitignore` files. */
export class Repository {
  readonly #folders: GitFolders;
  readonly #config: GitConfig;
  #tracked: TrackedPaths | undefined;

  /** The repository whose `.git` is in `top`. Its `.gitignore` files count even if that leads nowhere. */
  static at(top: ByteString, env: Environment): Repository | undefined {
    if (!statusAt(`${top}/.git`)) return undefined;
    const workTree = spellPath(toBuffer(top));
    const gitDir = `${workTree}/.git`;
    return new Repository(followDotGit(workTree) ?? { workTree, gitDir, commonDir: gitDir }, env);
  }

  constructor(folders: GitFolders, env: Environment) {
    this.#folders = folders;
    this.#config = readGitConfig(folders, env);
  }

  /** False for a `.git` that git takes for an ordinary entry. */
  get isValid(): boolean {
    return hasHead(this.#folders);
  }

  get ignoreCase(): boolean {
    return this.#config.ignoreCase;
  }

  /** Differs once the index or the config gives other answers. */
  get version(): string {
    const index = statusAt(toByteString(`${this.#folders.gitDir}/index`));
    return `${index?.ino} ${index?.ctimeMs} ${this.ignoreCase}`;
  }

  /** The repository's own excludes, then the user's. The first that has a verdict decides. */
  readExcludes(): (Patterns | 'too_large')[] {
    const own = toByteString(`${this.#folders.commonDir}/info/exclude`);
    return [own, this.#config.excludesFile].flatMap(
      (path) => Patterns.read(path, this.#config) ?? [],
    );
  }

  /** Reads the index at the first call. Only a path that matches an ignore pattern needs one. */
  tracks(path: ByteString, isDirectory: boolean): boolean {
    this.#tracked ??= new TrackedPaths(toByteString(this.#folders.gitDir), this.#config.hashBytes);
    return this.#tracked.has(path, isDirectory);
  }
}
