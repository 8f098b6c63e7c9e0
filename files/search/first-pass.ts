import { accessSync, constants } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { hasEscapes, spellPath } from '../../linux/names.js';
import { compareBytes, sortByBytes } from '../order.js';
import { Pacer } from '../pacer.js';
import { doubtOptions, matchingOptions, type Query } from './query.js';
import { ripgrep } from './ripgrep.js';

/** The work of one ripgrep. */
interface Run {
  /** The directories of which all files are wanted, with those files. */
  readonly directories: Map<string, readonly string[]>;
  /** The wanted files of other directories. */
  readonly singles: string[];
  fileCount: number;
  argumentBytes: number;
}

const newRun = (): Run => ({ directories: new Map(), singles: [], fileCount: 0, argumentBytes: 0 });

/** Far below what Linux allows for one command. */
const MAX_ARGUMENT_BYTES = 200_000;
const MAX_RUN_FILES = 8192;

/**
 * Narrows the files of a walk to candidates: those that may match, or that ripgrep could not judge.
 * ripgrep works while the walk goes on. It opens by name, so a directory that is swapped for a link
 * can lead it outside. A candidate must therefore be opened inside the folder and searched again.
 */
export class FirstPass {
  /** How many files were added since the last `take`. */
  added = 0;
  readonly #root: DirectoryHandle;
  readonly #request: Query & { readonly maxFileBytes: number };
  readonly #stop: AbortSignal;
  /** With two, the next ripgrep has started by the time that one ends. */
  readonly #inTurn = pLimit(2);
  readonly #runs: Promise<void>[] = [];
  #run = newRun();
  #directory = { path: '', files: [] as string[], isWhole: true };
  #candidates: string[] = [];

  constructor(root: DirectoryHandle, request: Query & { maxFileBytes: number }, stop: AbortSignal) {
    this.#root = root;
    this.#request = request;
    this.#stop = stop;
  }

  /** Must be given every regular file, one directory after another. */
  add(directory: string, path: string, isWanted: boolean): void {
    if (directory !== this.#directory.path) this.#changeDirectory(directory);
    if (isWanted) {
      this.#directory.files.push(path);
      this.added += 1;
    } else {
      this.#directory.isWhole = false;
    }
  }

  /** The candidates in path order. Those from `end` on are kept for a later call. */
  async take(end?: string): Promise<string[]> {
    this.#changeDirectory('');
    this.#startRun();
    await Promise.all(this.#runs);
    this.added = 0;
    const sorted = sortByBytes(this.#candidates);
    const taken = end ? sorted.filter((path) => compareBytes(path, end) < 0) : sorted;
    this.#candidates = sorted.slice(taken.length);
    return taken;
  }

  /** Resolves once no ripgrep is running. Wait for this before closing the root. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#runs);
  }

  #changeDirectory(next: string): void {
    const { path, files, isWhole } = this.#directory;
    this.#directory = { path: next, files: [], isWhole: true };
    // An argument cannot hold a name that is not UTF-8.
    if (isWhole && files.length > 0 && !hasEscapes(path)) {
      this.#run.directories.set(path, files);
      return this.#countArgument(path, files.length);
    }
    for (const file of files) {
      (hasEscapes(file) ? this.#candidates : this.#run.singles).push(file);
      this.#countArgument(file, 1);
    }
  }

  #countArgument(path: string, fileCount: number): void {
    const run = this.#run;
    run.fileCount += fileCount;
    // Each argument also takes a pointer, "./" and a NUL.
    run.argumentBytes += path.length + 11;
    if (run.fileCount >= MAX_RUN_FILES || run.argumentBytes >= MAX_ARGUMENT_BYTES) this.#startRun();
  }

  #startRun(): void {
    const running = this.#inTurn((run) => this.#search(run), this.#run);
    // If it fails, `take` throws the error later.
    running.catch(() => {});
    this.#runs.push(running);
    this.#run = newRun();
  }

  async #search({ directories, singles, fileCount }: Run): Promise<void> {
    // ripgrep's limit on size does not apply to a file that it is given by name.
    const found = await this.#unsearchable(singles);
    const targets = [...directories.keys(), ...singles.filter((file) => !found.has(file))];
    const { named, searched } = await this.#name(targets.map((path) => `./${path}`));
    // A smaller count means that ripgrep left out a file that is too large or unreadable.
    const doubtful = searched + found.size === fileCount ? [] : [...directories.values()].flat();
    for (const path of [...named, ...(await this.#unsearchable(doubtful))]) found.add(path);
    for (const path of found) this.#candidates.push(path);
  }

  async #name(targets: readonly string[]): Promise<{ named: string[]; searched: number }> {
    const options = [
      ...NAME_FILES,
      `--max-filesize=${this.#request.maxFileBytes}`,
      ...doubtOptions(this.#request),
      ...matchingOptions(this.#request),
    ];
    // With nothing to search, ripgrep still says whether the query is valid.
    const input = { directory: this.#root, paths: targets.length > 0 ? targets : ['/dev/null'] };
    const output = await buffer(ripgrep({ options, input, stop: this.#stop }));
    const records = output.toString('latin1').split('\u{0}1\n');
    const searched = Number(/^(\d+) files searched$/m.exec(records.pop() ?? '')?.[1]);
    const named = records.map((path) => spellPath(Buffer.from(path.slice('./'.length), 'latin1')));
    return { named, searched };
  }

  async #unsearchable(files: readonly string[]): Promise<Set<string>> {
    const found = new Set<string>();
    const pacer = new Pacer();
    for (const file of files) {
      if (pacer.due) await pacer.rest();
      if (!this.#stop.aborted && !this.#isSearchable(file)) found.add(file);
    }
    return found;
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

/** Prints `./path`, a NUL and `1` for each file that matches, and then the statistics. */
const NAME_FILES = [
  '--no-ignore',
  '--hidden',
  '--max-depth=1',
  '--with-filename',
  '--stats',
  // ripgrep flushes at a line feed. `--count` prints one, and `--files-with-matches` does not.
  '--count',
  '--max-count=1',
];
