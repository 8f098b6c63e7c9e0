import { accessSync, constants } from 'node:fs';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { hasEscapes, spellPath } from '../../linux/names.js';
import { Pacer } from '../pacer.js';
import { parentOf } from '../path.js';
import { doubtOptions, matchingOptions, type Query } from './query.js';
import { ripgrep } from './ripgrep.js';

type Request = Query & { readonly maxFileBytes: number };

/** What is known of a directory. Its files may be spread over batches, so this outlives a batch. */
interface Directory {
  /** `undefined` if only some of its files are wanted. */
  fileCount: number | undefined;
  isSearchedWhole: boolean;
  /** Whether ripgrep may have left out a file of it that is too large or unreadable. */
  isDoubtful: boolean;
  /** Its candidates that no batch has taken yet. */
  named: Set<string> | undefined;
}

/** The work of one ripgrep. */
interface Run {
  /** Whole directories where that can be, and otherwise single files. */
  readonly targets: string[];
  length: number;
  /** How many files the targets hold. */
  fileCount: number;
}

const newRun = (): Run => ({ targets: [], length: 0, fileCount: 0 });

/** Far below what Linux allows for one command. */
const MAX_RUN_LENGTH = 200_000;
const MAX_BATCH_FILES = 32_768;
/** Once a batch has this many files, ripgrep starts on them while the walk goes on. */
const EARLY_RUN_FILES = 4096;
const AFTER_PATH = Buffer.from('\u{0}1\n');

/**
 * Narrows batches of files to those that may match, or that ripgrep could not judge. ripgrep opens
 * by name, so a directory that is swapped for a link can lead it outside. A candidate must
 * therefore be opened inside the folder and searched again.
 */
export class Candidates {
  readonly #root: DirectoryHandle;
  readonly #request: Request;
  readonly #stop: AbortSignal;
  readonly #directories = new Map<string, Directory>();
  #batch: { readonly path: string; readonly directory: Directory }[] = [];
  #run = newRun();
  #earlyRun: Promise<void> | undefined;

  /** All paths are relative to `root`. */
  constructor(root: DirectoryHandle, request: Request, stop: AbortSignal) {
    this.#root = root;
    this.#request = request;
    this.#stop = stop;
  }

  get isBatchFull(): boolean {
    return this.#batch.length >= MAX_BATCH_FILES || this.#run.length >= MAX_RUN_LENGTH;
  }

  /** Call this for every regular file in a directory, before the first of them is added. */
  count(parent: string, isWanted: boolean): void {
    const directory = this.#directory(parent);
    const { fileCount } = directory;
    directory.fileCount = isWanted && fileCount !== undefined ? fileCount + 1 : undefined;
  }

  add(path: string, parent: string): void {
    const directory = this.#directory(parent);
    this.#batch.push({ path, directory });
    if (directory.isSearchedWhole) return;
    // An argument cannot hold a name that is not UTF-8.
    if (directory.fileCount !== undefined && !hasEscapes(parent)) {
      directory.isSearchedWhole = true;
      this.#addTarget(parent, directory.fileCount);
    } else if (hasEscapes(path) || !this.#isSearchable(path)) this.#name(path);
    else this.#addTarget(path, 1);
  }

  /** The candidates among the files added since the last call, in the same order. */
  async takeBatch(): Promise<string[]> {
    const batch = this.#batch;
    this.#batch = [];
    await this.#searchTargets();
    await this.#earlyRun;
    this.#earlyRun = undefined;

    const pacer = new Pacer();
    const candidates: string[] = [];
    for (const { path, directory } of batch) {
      const isDoubtful = directory.isDoubtful && !this.#stop.aborted;
      if (isDoubtful && pacer.due) await pacer.rest();
      const isNamed = directory.named?.delete(path);
      if (isNamed || (isDoubtful && !this.#isSearchable(path))) candidates.push(path);
    }
    return candidates;
  }

  /** Resolves once no ripgrep is running. Wait for this before closing `root`. */
  async settled(): Promise<void> {
    await this.#earlyRun?.catch(() => {});
  }

  #directory(path: string): Directory {
    let directory = this.#directories.get(path);
    if (!directory) {
      directory = { fileCount: 0, isSearchedWhole: false, isDoubtful: false, named: undefined };
      this.#directories.set(path, directory);
    }
    return directory;
  }

  #name(path: string): void {
    const directory = this.#directory(parentOf(path));
    directory.named ??= new Set();
    directory.named.add(path);
  }

  #addTarget(path: string, fileCount: number): void {
    this.#run.targets.push(path);
    this.#run.length += path.length;
    this.#run.fileCount += fileCount;
    if (this.#earlyRun || this.#run.fileCount < EARLY_RUN_FILES) return;
    this.#earlyRun = this.#searchTargets();
    // Its failure is for `takeBatch` to throw.
    void this.settled();
  }

  async #searchTargets(): Promise<void> {
    const { targets, fileCount } = this.#run;
    this.#run = newRun();
    if ((await this.#search(targets)) === fileCount) return;
    for (const target of targets) {
      const directory = this.#directories.get(target);
      if (directory) directory.isDoubtful = true;
    }
  }

  /** Gives the number of files that ripgrep read. */
  async #search(targets: readonly string[]): Promise<number> {
    const options = [
      ...doubtOptions(this.#request),
      ...matchingOptions(this.#request),
      '--no-ignore',
      '--hidden',
      '--max-depth=1',
      `--max-filesize=${this.#request.maxFileBytes}`,
      '--with-filename',
      '--stats',
      // ripgrep flushes at a line feed. `--count` prints one, and `--files-with-matches` does not.
      '--count',
      '--max-count=1',
    ];
    // With nothing to search, ripgrep still says whether the query is valid.
    const paths = targets.length > 0 ? targets.map((path) => `./${path}`) : ['/dev/null'];
    const input = { directory: this.#root, paths };
    const pacer = new Pacer();
    let rest = Buffer.alloc(0);
    for await (const chunk of ripgrep({ options, input, stop: this.#stop })) {
      if (pacer.due) await pacer.rest();
      rest = Buffer.concat([rest, chunk]);
      for (let end = rest.indexOf(AFTER_PATH); end !== -1; end = rest.indexOf(AFTER_PATH)) {
        this.#name(spellPath(rest.subarray('./'.length, end)));
        rest = rest.subarray(end + AFTER_PATH.length);
      }
    }
    return Number(/^(\d+) files searched$/m.exec(rest.toString())?.[1]);
  }

  #isSearchable(path: string): boolean {
    try {
      accessSync(this.#root.pathOf(path), constants.R_OK);
      return this.#root.statusOf(path).size <= this.#request.maxFileBytes;
    } catch {
      // Opening the candidate will show the cause.
      return false;
    }
  }
}
