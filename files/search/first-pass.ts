import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { spellPath } from '../../linux/names.js';
import { openFileSizes } from '../../linux/processes.js';
import type { Folder } from '../../settings/settings.js';
import { Pacer } from '../pacer.js';
import { doubtOptions, matchingOptions, type Query } from './query.js';
import { type RipgrepRun, ripgrep } from './ripgrep.js';

export interface FirstPass {
  readonly folder: Folder;
  /** The folder's root, to which all paths are relative. */
  readonly root: DirectoryHandle;
  readonly request: Query & { readonly maxFileBytes: number };
  readonly stop: AbortSignal;
}

/** The work of one ripgrep. */
export interface Run {
  /** Whole directories where that can be, and otherwise single files. */
  readonly targets: readonly string[];
  /** How many files the targets hold. */
  readonly fileCount: number;
}

export interface Findings {
  /** The files that may match, or that ripgrep could not judge. */
  readonly named: readonly string[];
  /** False if ripgrep left out a file that is too large or unreadable, or was stopped. */
  readonly readAll: boolean;
}

/** From this many files on, it pays not to ask their sizes. */
export const MANY_FILES = 4096;
const WATCH_EVERY_MS = 20;
const AFTER_PATH = Buffer.from('\u{0}1\n');

const foldersWithLargeFiles = new WeakSet<Folder>();

/**
 * Has ripgrep name the files that may match. `--max-filesize` takes a fifth of its time, so a run
 * over many files goes without it, and the sizes of its open files are watched instead. A file over
 * the limit could use up the time and the memory, so if ripgrep opens one it is started again with
 * that option.
 */
export async function nameFiles(pass: FirstPass, run: Run): Promise<Findings> {
  const { folder, request, stop } = pass;
  if (run.fileCount >= MANY_FILES && !foldersWithLargeFiles.has(folder)) {
    const caught = new AbortController();
    const check = (pid: number): void => {
      if (openFileSizes(pid).some((size) => size > request.maxFileBytes)) caught.abort();
    };
    const findings = await search(pass, run, {
      options: [],
      stop: AbortSignal.any([stop, caught.signal]),
      watch: { everyMs: WATCH_EVERY_MS, check },
    });
    if (!caught.signal.aborted) return findings;
    foldersWithLargeFiles.add(folder);
  }
  return search(pass, run, { options: [`--max-filesize=${request.maxFileBytes}`], stop });
}

async function search(
  { root, request }: FirstPass,
  { targets, fileCount }: Run,
  how: Omit<RipgrepRun, 'input'>,
): Promise<Findings> {
  const options = [
    ...how.options,
    ...doubtOptions(request),
    ...matchingOptions(request),
    '--no-ignore',
    '--hidden',
    '--max-depth=1',
    '--with-filename',
    '--stats',
    // ripgrep flushes at a line feed. `--count` prints one, and `--files-with-matches` does not.
    '--count',
    '--max-count=1',
  ];
  // With nothing to search, ripgrep still says whether the query is valid.
  const paths = targets.length > 0 ? targets.map((path) => `./${path}`) : ['/dev/null'];
  const pacer = new Pacer();
  const named: string[] = [];
  let rest = Buffer.alloc(0);
  for await (const chunk of ripgrep({ ...how, options, input: { directory: root, paths } })) {
    if (pacer.due) await pacer.rest();
    rest = Buffer.concat([rest, chunk]);
    for (let end = rest.indexOf(AFTER_PATH); end !== -1; end = rest.indexOf(AFTER_PATH)) {
      named.push(spellPath(rest.subarray('./'.length, end)));
      rest = rest.subarray(end + AFTER_PATH.length);
    }
  }
  const searched = Number(/^(\d+) files searched$/m.exec(rest.toString())?.[1]);
  return { named, readAll: searched === fileCount };
}
