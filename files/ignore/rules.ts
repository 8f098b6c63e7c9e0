import { realpathSync } from 'node:fs';
import type { Environment } from '../../contract/environment.js';
import { toSystemPath } from '../../linux/names.js';
import { unlessUnreadable } from '../../linux/unless.js';
import { type ByteString, type Name, toByteString } from './bytes.js';
import { Patterns } from './patterns.js';
import { Repository } from './repository.js';

export interface IgnoreOptions {
  /**
   * Git ignores nothing outside a repository. With this, `.gitignore` files count there too, from
   * the starting folder down.
   */
  readonly evenWithoutRepository?: boolean;
  /** More files in the same format, such as `.ignore`. They overrule git, and the first wins. */
  readonly overridingFiles?: readonly string[];
  /** The variables that tell git where the user's own files are. */
  readonly env?: Environment;
}

/** The patterns of one file, and the relative path from that file's folder to the current one. */
interface Level {
  readonly patterns: Patterns;
  readonly parent: ByteString;
}

interface State {
  readonly options: IgnoreOptions;
  /** The folder's absolute path. Like every folder's path here, it ends with a slash. */
  readonly path: ByteString;
  readonly repository: Repository | undefined;
  readonly pathInRepository: ByteString;
  /** The nearest comes first, and wins. */
  readonly levels: readonly Level[];
  readonly overrides: readonly (Level & { readonly rank: number })[];
  /** Whether a pattern names this folder or one above it in the same repository. */
  readonly isExcluded: boolean;
  readonly lacksFile: boolean;
}

/**
 * What git ignores in one folder. A walker starts with `IgnoreRules.at`, asks `ignores` about each
 * entry, and calls `enter` for each folder that it goes into. No program is run.
 */
export class IgnoreRules {
  readonly #state: State;

  /** The rules in the folder at an absolute path, with all that it inherits from above. */
  static at(directory: string, options: IgnoreOptions = {}): IgnoreRules {
    const real =
      unlessUnreadable(() => realpathSync.native(toSystemPath(directory), 'buffer')) ?? directory;
    let rules = IgnoreRules.#read({
      options: { ...options, evenWithoutRepository: false },
      path: '/',
      repository: undefined,
      pathInRepository: '',
      levels: [],
      overrides: [],
      isExcluded: false,
      lacksFile: false,
    });
    const names = toByteString(real).split('/').filter(Boolean);
    for (const [index, name] of names.entries()) {
      const state = rules.#below(name);
      rules = IgnoreRules.#read(index === names.length - 1 ? { ...state, options } : state);
    }
    return rules;
  }

  /**
   * The rules in a folder that its owner chose to serve. A repository above it that ignores it as a
   * whole, as one for dotfiles may, has no say in it.
   */
  static ofServedFolder(directory: string): IgnoreRules {
    const rules = IgnoreRules.at(directory, { evenWithoutRepository: true });
    if (!rules.isExcluded) return rules;
    return IgnoreRules.#read({
      ...rules.#state,
      repository: undefined,
      levels: [],
      isExcluded: false,
    });
  }

  private constructor(state: State) {
    this.#state = state;
  }

  /** Whether this folder is the top of a repository, where the rules from above end. */
  get isRepositoryRoot(): boolean {
    return this.#state.repository !== undefined && this.#state.pathInRepository === '';
  }

  /** Whether this folder is ignored as a whole, so that only tracked files in it are not. */
  get isExcluded(): boolean {
    return this.#state.isExcluded;
  }

  /** Differs once any file that decides about this folder's entries has changed. */
  get sources(): string[] {
    const { levels, repository } = this.#state;
    return [...levels.map(({ patterns }) => patterns.lines.join('\n')), repository?.version ?? ''];
  }

  /** Whether an ignore file here or above was too large to read. */
  get lacksFile(): boolean {
    return this.#state.lacksFile;
  }

  /**
   * Whether an entry of this folder is ignored. A tracked file never is, nor a folder that holds
   * one. A link to a folder is not a directory. `.git` itself is the walker's to leave out.
   */
  ignores(name: Name, isDirectory: boolean): boolean {
    const { repository, pathInRepository, overrides } = this.#state;
    const bytes = toByteString(name);
    return (
      verdictOf(overrides, bytes, isDirectory) ??
      (this.#excludes(bytes, isDirectory) &&
        !repository?.tracks(pathInRepository + bytes, isDirectory))
    );
  }

  /**
   * The rules in a subfolder, which may be an ignored one. If you have listed it, pass its
   * `entries`, which spares looking for files that are not there.
   */
  enter(name: Name, entries?: { includes(name: string): boolean }): IgnoreRules {
    return IgnoreRules.#read(this.#below(toByteString(name)), entries);
  }

  /** For a folder that was asked for by name: its entries are judged as if it were not ignored. */
  admitted(): IgnoreRules {
    return new IgnoreRules({ ...this.#state, isExcluded: false });
  }

  #excludes(name: ByteString, isDirectory: boolean): boolean {
    return this.#state.isExcluded || (verdictOf(this.#state.levels, name, isDirectory) ?? false);
  }

  #below(name: ByteString): State {
    const { options, path, repository, pathInRepository, levels, overrides, lacksFile } =
      this.#state;
    const descend = <L extends Level>(level: L): L => ({
      ...level,
      parent: `${level.parent}${name}/`,
    });
    return {
      options,
      path: `${path}${name}/`,
      repository,
      pathInRepository: `${pathInRepository}${name}/`,
      levels: levels.map(descend),
      overrides: overrides.map(descend),
      isExcluded: verdictOf(overrides, name, true) !== false && this.#excludes(name, true),
      lacksFile,
    };
  }

  /** Adds what the folder itself holds to what it inherits. */
  static #read(inherited: State, entries?: { includes(name: string): boolean }): IgnoreRules {
    const { options, path } = inherited;
    const mayHold = (name: string): boolean => entries?.includes(name) ?? true;
    let state = inherited;
    let { lacksFile } = inherited;
    const toLevel = (patterns: Patterns | 'too_large' | undefined): Level | undefined => {
      lacksFile ||= patterns === 'too_large';
      return patterns instanceof Patterns ? { patterns, parent: '' } : undefined;
    };

    const found = mayHold('.git') ? Repository.at(path, options.env ?? process.env) : undefined;
    if (found && (!state.repository || found.isValid)) {
      const levels = found.readExcludes().flatMap((patterns) => toLevel(patterns) ?? []);
      state = { ...state, repository: found, pathInRepository: '', levels, isExcluded: false };
    }

    const readLevel = (name: string, ignoreCase = false): Level | undefined =>
      mayHold(name)
        ? toLevel(Patterns.read(path + name, { ignoreCase, followLink: false }))
        : undefined;
    if (state.repository || options.evenWithoutRepository) {
      const level = readLevel('.gitignore', state.repository?.ignoreCase);
      if (level) state = { ...state, levels: [level, ...state.levels] };
    }
    for (const [rank, name] of options.overridingFiles?.entries() ?? []) {
      const level = readLevel(name);
      if (!level) continue;
      const overrides = [{ ...level, rank }, ...state.overrides].sort((a, b) => a.rank - b.rank);
      state = { ...state, overrides };
    }
    return new IgnoreRules(lacksFile ? { ...state, lacksFile } : state);
  }
}

function verdictOf(
  levels: readonly Level[],
  name: ByteString,
  isDirectory: boolean,
): boolean | undefined {
  for (const { patterns, parent } of levels) {
    const verdict = patterns.verdictOn(parent, name, isDirectory);
    if (verdict !== undefined) return verdict;
  }
  return undefined;
}
