import { accessSync, constants } from 'node:fs';
import { hasEscapes } from '../../linux/names.js';
import { Pacer } from '../pacer.js';
import { joinPath, parentOf } from '../path.js';
import { type FirstPass, nameFiles } from './first-pass.js';

/** What is known of a directory. Its files may be spread over batches, so this outlives a batch. */
interface Directory {
  readonly path: string;
  /** `undefined` if only some of its files are wanted. */
  fileCount: number | undefined;
  isSearchedWhole: boolean;
  /** Whether ripgrep may have left out a file of it that is too large or unreadable. */
  isDoubtful: boolean;
  /** Its candidates that no batch has taken yet. */
  named: Set<string> | undefined;
}

/** Files of one directory that follow each other in the walk. */
interface Stretch {
  readonly directory: Directory;
  /** With a NUL between them, as thousands of strings would make the heap grow. */
  readonly names: string;
}

/** The next run of ripgrep, while its targets are still being gathered. */
interface NextRun {
  readonly targets: string[];
  /** The total length of `targets`. */
  length: number;
  fileCount: number;
}

const newRun = (): NextRun => ({ targets: [], length: 0, fileCount: 0 });

/** Far below what Linux allows for one command. */
const MAX_RUN_LENGTH = 200_000;
const MAX_RUN_FILES = 4096;
const MAX_BATCH_FILES = 32_768;

/**
 * Narrows batches of files to those that may match, or that ripgrep could not judge. ripgrep opens
 * by name, so a directory that is swapped for a link can lead it outside. A candidate must
 * therefore be opened inside the folder and searched again.
 */
export class Candidates {
  readonly #pass: FirstPass;
  readonly #directories = new Map<string, Directory>();
  #batch: Stretch[] = [];
  #batchFiles = 0;
  #stretch: { readonly directory: Directory; readonly names: string[] } | undefined;
  #run = newRun();
  /** ripgrep works through the runs, one at a time, while the walk goes on. */
  #runs: Promise<void> = Promise.resolve();

  constructor(pass: FirstPass) {
    this.#pass = pass;
  }

  get isBatchFull(): boolean {
    return this.#batchFiles >= MAX_BATCH_FILES;
  }

  /** Call this for every regular file in a directory, before the first of them is added. */
  count(parent: string, isWanted: boolean): void {
    const directory = this.#directory(parent);
    const { fileCount } = directory;
    directory.fileCount = isWanted && fileCount !== undefined ? fileCount + 1 : undefined;
  }

  add(parent: string, name: string): void {
    if (this.#stretch?.directory.path !== parent) this.#endStretch();
    this.#stretch ??= { directory: this.#directory(parent), names: [] };
    const { directory } = this.#stretch;
    this.#stretch.names.push(name);
    this.#batchFiles += 1;
    if (directory.isSearchedWhole) return;
    // An argument cannot hold a name that is not UTF-8.
    if (directory.fileCount !== undefined && !hasEscapes(parent)) {
      directory.isSearchedWhole = true;
      this.#addTarget(parent, directory.fileCount);
      return;
    }
    const path = joinPath(parent, name);
    if (hasEscapes(path) || !this.#isSearchable(path)) this.#name(path);
    else this.#addTarget(path, 1);
  }

  /** The candidates among the files added since the last call, in the same order. */
  async takeBatch(): Promise<string[]> {
    this.#endStretch();
    const batch = this.#batch;
    this.#batch = [];
    this.#batchFiles = 0;
    this.#endRun();
    await this.#runs;

    const pacer = new Pacer();
    const candidates: string[] = [];
    for (const { directory, names } of batch) {
      if (!directory.named && !directory.isDoubtful) continue;
      for (const name of names.split('\0')) {
        const path = joinPath(directory.path, name);
        const isDoubtful = directory.isDoubtful && !this.#pass.stop.aborted;
        if (isDoubtful && pacer.due) await pacer.rest();
        const isNamed = directory.named?.delete(path);
        if (isNamed || (isDoubtful && !this.#isSearchable(path))) candidates.push(path);
      }
    }
    return candidates;
  }

  /** Resolves once no ripgrep is running. Wait for this before closing the root. */
  async settled(): Promise<void> {
    await this.#runs.catch(() => {});
  }

  #endStretch(): void {
    if (!this.#stretch) return;
    const { directory, names } = this.#stretch;
    this.#batch.push({ directory, names: names.join('\0') });
    this.#stretch = undefined;
  }

  #directory(path: string): Directory {
    let directory = this.#directories.get(path);
    if (!directory) {
      directory = {
        path,
        fileCount: 0,
        isSearchedWhole: false,
        isDoubtful: false,
        named: undefined,
      };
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
    // Each argument also takes a pointer, "./" and a NUL.
    this.#run.length += path.length + 11;
    this.#run.fileCount += fileCount;
    if (this.#run.fileCount >= MAX_RUN_FILES || this.#run.length >= MAX_RUN_LENGTH) this.#endRun();
  }

  #endRun(): void {
    const run = this.#run;
    this.#run = newRun();
    this.#runs = this.#runs.then(() => this.#search(run));
    // If it fails, `takeBatch` throws the error later.
    void this.settled();
  }

  async #search(run: NextRun): Promise<void> {
    const { named, readAll } = await nameFiles(this.#pass, run);
    const pacer = new Pacer();
    for (const path of named) {
      if (pacer.due) await pacer.rest();
      this.#name(path);
    }
    if (readAll) return;
    for (const target of run.targets) {
      const directory = this.#directories.get(target);
      if (directory) directory.isDoubtful = true;
    }
  }

  #isSearchable(path: string): boolean {
    const { root, request } = this.#pass;
    try {
      accessSync(root.pathOf(path), constants.R_OK);
      return root.statusOf(path).size <= request.maxFileBytes;
    } catch {
      // Opening the candidate will show the cause.
      return false;
    }
  }
}
