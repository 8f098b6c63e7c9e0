import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants, getPriority, setPriority } from 'node:os';
import { createInterface } from 'node:readline';
import { ServerFsError, systemCodeOf } from '../../contract/errors.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Handle } from '../../linux/handle.js';
import { inheritedPath } from '../../linux/inherited-files.js';

export interface RipgrepRun {
  /** Each option and its value are one argument, so that no value can be taken for an option. */
  readonly options: readonly string[];
  /** An open directory to search below, or open files to search in that order. */
  readonly input: { readonly directory: DirectoryHandle } | { readonly files: readonly Handle[] };
  /** Ends the process and the output, with no error. */
  readonly stop: AbortSignal;
  onComplaint?(line: string): void;
}

/** The child's descriptor for the first of `files`. */
export const FIRST_FILE_FD = 3;

/** ripgrep's output. The process is gone by the time that the iteration ends, however it ends. */
export async function* ripgrep(run: RipgrepRun): AsyncGenerator<Buffer> {
  const child = await start(run);
  const closed = once(child, 'close');
  const kill = (): void => void child.kill('SIGKILL');
  run.stop.addEventListener('abort', kill);

  const firstComplaints: string[] = [];
  if (child.stderr) {
    createInterface(child.stderr).on('line', (line) => {
      if (firstComplaints.length < MAX_COMPLAINT_LINES) firstComplaints.push(line);
      run.onComplaint?.(line);
    });
  }
  try {
    if (run.stop.aborted) return;
    yield* (child.stdout ?? []) as AsyncIterable<Buffer>;
    await closed;
    if (!run.stop.aborted) assertRan(child, firstComplaints);
  } finally {
    run.stop.removeEventListener('abort', kill);
    kill();
    child.stdout?.destroy();
    await closed;
  }
}

const MAX_COMPLAINT_LINES = 8;
const MAX_COMPLAINT_LENGTH = 300;

const ALWAYS = [
  '--no-config',
  '--no-ignore-global',
  '--no-ignore-messages',
  // A mapped file that shrinks kills its reader.
  '--no-mmap',
  // What was found before a timeout must not die in a buffer.
  '--line-buffered',
  '--null',
];

// Not execa: loading it takes longer than most searches do.
async function start({ options, input }: RipgrepRun): Promise<ChildProcess> {
  const fileFds = 'files' in input ? input.files.map(({ fd }) => fd) : [];
  const paths =
    'directory' in input ? ['.'] : fileFds.map((_, n) => inheritedPath(FIRST_FILE_FD + n));
  try {
    const { rgPath } = await import('@vscode/ripgrep');
    const child = spawn(rgPath, [...ALWAYS, ...options, '--', ...paths], {
      cwd: 'directory' in input ? input.directory.pathOf('.') : '/',
      env: {},
      stdio: ['ignore', 'pipe', 'pipe', ...fileFds],
    });
    // It would take every core, and keep small calls waiting for one.
    if (child.pid)
      setPriority(child.pid, Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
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

/** Status 2 also stands for one unreadable file, whose complaint opens with its path. */
function assertRan({ exitCode }: ChildProcess, complaints: readonly string[]): void {
  const [first = ''] = complaints;
  if (exitCode === 0 || exitCode === 1 || (exitCode === 2 && /^rg: [./]/.test(first))) return;
  if (exitCode !== 2)
    throw new ServerFsError('SEARCH_FAILED', 'ripgrep crashed. Narrow the search.');

  const reason = complaints.find((line) => line.startsWith('error: ')) ?? first;
  const detail = reason.replace(/^(?:rg|error): /, '').slice(0, MAX_COMPLAINT_LENGTH);
  throw new ServerFsError('SEARCH_FAILED', `the query or glob cannot be used: ${detail}`);
}
