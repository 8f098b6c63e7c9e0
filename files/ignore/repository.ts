import { resolve } from 'node:path';
import type { Environment } from '../../contract/environment.js';
import { type ByteString, readIfPresent, statusAt, textOf } from './bytes.js';
import { type GitConfig, type GitDirectories, readGitConfig } from './git-config.js';
import { Patterns } from './patterns.js';
import { TrackedPaths } from './tracked-paths.js';

/** What a repository knows about ignoring, apart from its `.gitignore` files. */
export class Repository {
  readonly #directories: GitDirectories;
  readonly #config: GitConfig;
  #tracked: TrackedPaths | undefined;

  /** The repository whose `.git` is in `workTree`. It is a file in a submodule or linked worktree. */
  static at(workTree: ByteString, env: Environment): Repository | undefined {
    const dotGit = resolve(workTree, '.git');
    const status = statusAt(dotGit);
    if (!status) return undefined;
    const [, pointer] = status.isFile() ? (/^gitdir: (.+)/.exec(firstLine(dotGit)) ?? []) : [];
    const gitDir = pointer ? resolve(workTree, pointer) : dotGit;
    const commonDir = resolve(gitDir, firstLine(`${gitDir}/commondir`));
    return new Repository({ workTree, gitDir, commonDir }, env);
  }

  private constructor(directories: GitDirectories, env: Environment) {
    this.#directories = directories;
    this.#config = readGitConfig(directories, env);
  }

  /** False for a stray `.git`, which git takes for an ordinary entry. */
  get isValid(): boolean {
    return statusAt(`${this.#directories.gitDir}/HEAD`) !== undefined;
  }

  get ignoreCase(): boolean {
    return this.#config.ignoreCase;
  }

  /** The repository's own excludes, then the user's. The first that has a verdict decides. */
  readExcludes(): (Patterns | 'too_large')[] {
    return [`${this.#directories.commonDir}/info/exclude`, this.#config.excludesFile].flatMap(
      (path) => Patterns.read(path, this.#config) ?? [],
    );
  }

  /** Reads the index at the first call. Only a path that matches an ignore pattern needs one. */
  tracks(path: ByteString, isDirectory: boolean): boolean {
    this.#tracked ??= new TrackedPaths(this.#directories.gitDir, this.#config.hashBytes);
    return this.#tracked.has(path, isDirectory);
  }
}

const firstLine = (path: ByteString): ByteString =>
  textOf(readIfPresent(path)).split(/[\r\n\0]/, 1)[0] ?? '';
