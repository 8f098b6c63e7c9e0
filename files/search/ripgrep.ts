import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { ServerFsError, systemCodeOf } from '../../contract/errors.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Handle } from '../../linux/handle.js';
import { inheritedPath } from '../../linux/inherited-files.js';

export interface RipgrepRun {
  /** Each option and its value are one argument, so that no value can be taken for an option. */
  readonly options: readonly string[];
  /** Paths from an open directory, or open files to search in that order. */
  readonly input:
    | { readonly directory: DirectoryHandle; readonly paths: readonly string[] }
    | { readonly files: readonly Handle[] };
  /** Ends the process and the output, with no error. */
  readonly stop: AbortSignal;
}

/** The child's descriptor for the first of `files`. */
export const FIRST_FILE_FD = 3;

/** ripgrep's output. The process is gone by the time that the iteration ends, however it ends. */
export async function* ripgrep(run: RipgrepRun): AsyncGenerator<Buffer> {
  const child = await start(run);
  const closed = once(child, 'close');
  const kill = (): void => void child.kill('SIGKILL');
  run.stop.addEventListener('abort', kill);

  const firstErrorLines: string[] = [];
  if (child.stderr) {
    createInterface(child.stderr).on('line', (line) => {
      if (firstErrorLines.length < MAX_ERROR_LINES) firstErrorLines.push(line);
    });
  }
  try {
    if (run.stop.aborted) return;
    yield* (child.stdout ?? []) as AsyncIterable<Buffer>;
    await closed;
    if (!run.stop.aborted) assertRan(child, firstErrorLines);
  } finally {
    run.stop.removeEventListener('abort', kill);
    kill();
    child.stdout?.destroy();
    await closed;
  }
}

const MAX_ERROR_LINES = 8;
const MAX_ERROR_LENGTH = 300;

const ALWAYS = [
  '--no-config',
  // ripgrep would die of SIGBUS if a mapped file shrank.
  '--no-mmap',
  // Otherwise a timeout would lose the matches that are still in ripgrep's buffer.
  '--line-buffered',
  '--null',
];

// Not execa: loading it takes longer than most searches do.
async function start({ options, input }: RipgrepRun): Promise<ChildProcess> {
  const fileFds = 'files' in input ? input.files.map(({ fd }) => fd) : [];
  const paths =
    'directory' in input ? input.paths : fileFds.map((_, n) => inheritedPath(FIRST_FILE_FD + n));
  try {
    const { rgPath } = await import('@vscode/ripgrep');
    const child = spawn(rgPath, [...ALWAYS, ...options, '--', ...paths], {
      cwd: 'directory' in input ? input.directory.path : '/',
      env: {},
      stdio: ['ignore', 'pipe', 'pipe', ...fileFds],
    });
    await once(child, 'spawn');
    return child;
  } catch (error) {
    const cause = systemCodeOf(error) ?? 'not installed';
    throw cause === 'EMFILE' || cause === 'ENFILE'
      ? new ServerFsError('RESOURCE_EXHAUSTED', 'the server has too many files open. Try again.')
      : new ServerFsError(
          'SEARCH_FAILED',
          `ripgrep cannot start (${cause}). Run \`serverfs doctor\`.`,
        );
  }
}

/** ripgrep also exits with 2 if one file was unreadable. Its error line then starts with a path. */
function assertRan({ exitCode }: ChildProcess, errorLines: readonly string[]): void {
  const [first = ''] = errorLines;
  if (exitCode === 0 || exitCode === 1 || (exitCode === 2 && /^rg: [./]/.test(first))) return;
  if (exitCode !== 2)
    throw new ServerFsError('SEARCH_FAILED', 'ripgrep crashed. Narrow the search.');

  const reason = errorLines.find((line) => line.startsWith('error: ')) ?? first;
  const detail = reason.replace(/^(?:rg|error): /, '').slice(0, MAX_ERROR_LENGTH);
  throw new ServerFsError('SEARCH_FAILED', `the query cannot be used: ${detail}`);
}
