import { accessSync, constants } from 'node:fs';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { hasEscapes, spellPath } from '../../linux/names.js';
import { Pacer } from '../pacer.js';
import { parentOf } from '../path.js';
import { doubtOptions, matchingOptions, type Query } from './query.js';
import { ripgrep } from './ripgrep.js';

type Request = Query & { readonly maxFileBytes: number };

/** The work of one ripgrep. */
interface Batch {
  readonly files: string[];
  /** What ripgrep is given: whole directories where it can be, and otherwise single files. */
  readonly targets: string[];
  targetLength: number;
  /** How many files the targets hold. */
  expectedFiles: number;
}

const newBatch = (): Batch => ({ files: [], targets: [], targetLength: 0, expectedFiles: 0 });

/** Far below what Linux allows for one command. */
const MAX_TARGET_LENGTH = 200_000;
const MAX_BATCH_FILES = 32_768;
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
  #batch = newBatch();
  /** For each directory, how many files it has, or `undefined` if only some are wanted. */
  readonly #fileCounts = new Map<string, number | undefined>();
  // A directory's files may be spread over batches, so the rest outlives a batch.
  readonly #named = new Set<string>();
  readonly #searchedWhole = new Set<string>();
  /** Directories in which ripgrep may have left out a file that is too large or unreadable. */
  readonly #doubtful = new Set<string>();

  /** All paths are relative to `root`. */
  constructor(root: DirectoryHandle, request: Request, stop: AbortSignal) {
    this.#root = root;
    this.#request = request;
    this.#stop = stop;
  }

  get isBatchFull(): boolean {
    const { files, targetLength } = this.#batch;
    return files.length >= MAX_BATCH_FILES || targetLength >= MAX_TARGET_LENGTH;
  }

  /** Call this for every regular file in a directory, before the first of them is added. */
  count(directory: string, isWanted: boolean): void {
    const count = this.#fileCounts.has(directory) ? this.#fileCounts.get(directory) : 0;
    this.#fileCounts.set(directory, isWanted && count !== undefined ? count + 1 : undefined);
  }

  add(path: string): void {
    const directory = parentOf(path);
    this.#batch.files.push(path);
    if (this.#searchedWhole.has(directory)) return;
    const filesInDirectory = this.#fileCounts.get(directory);
    // An argument cannot hold a name that is not UTF-8.
    if (filesInDirectory !== undefined && !hasEscapes(directory)) {
      this.#searchedWhole.add(directory);
      this.#addTarget(directory, filesInDirectory);
    } else if (hasEscapes(path) || !this.#isSearchable(path)) this.#named.add(path);
    else this.#addTarget(path, 1);
  }

  /** The candidates among the files added since the last call, in the same order. */
  async takeBatch(): Promise<string[]> {
    const { files, targets, expectedFiles } = this.#batch;
    this.#batch = newBatch();
    if ((await this.#search(targets)) !== expectedFiles) {
      for (const target of targets) this.#doubtful.add(target);
    }

    const pacer = new Pacer();
    const candidates: string[] = [];
    for (const path of files) {
      const isDoubtful =
        this.#doubtful.size > 0 && !this.#stop.aborted && this.#doubtful.has(parentOf(path));
      if (isDoubtful && pacer.due) await pacer.rest();
      const isNamed = this.#named.delete(path);
      if (isNamed || (isDoubtful && !this.#isSearchable(path))) candidates.push(path);
    }
    return candidates;
  }

  #addTarget(path: string, fileCount: number): void {
    this.#batch.targets.push(path);
    this.#batch.targetLength += path.length;
    this.#batch.expectedFiles += fileCount;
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
        this.#named.add(spellPath(rest.subarray('./'.length, end)));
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
