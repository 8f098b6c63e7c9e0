import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { spellPath } from '../../linux/names.js';
import { Pacer } from '../pacer.js';
import { doubtOptions, matchingOptions, type Query } from './query.js';
import { ripgrep } from './ripgrep.js';

export interface FirstPass {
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

const AFTER_PATH = Buffer.from('\u{0}1\n');

/** Has ripgrep name the files that may match. */
export async function nameFiles(
  { root, request, stop }: FirstPass,
  { targets, fileCount }: Run,
): Promise<Findings> {
  const options = [
    `--max-filesize=${request.maxFileBytes}`,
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
  for await (const chunk of ripgrep({ options, stop, input: { directory: root, paths } })) {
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
