import { toBuffer } from '../../../files/ignore/bytes.js';
import { GitExit } from '../../../git/process.js';
import { runGit } from '../../../git/safe-git.js';
import type { Objects } from '../../snapshots/objects.js';

export interface Versions {
  readonly workdir: Buffer;
  readonly base: Buffer;
  readonly task: Buffer;
}

export type TextMerge =
  | { readonly merged: Buffer }
  /** `lines` are the places that conflict, between git's markers. */
  | { readonly cause: string; readonly lines?: string };

/** Merges line by line and byte for byte, so that the encoding and the line endings stay. */
export async function mergeText(
  objects: Objects,
  versions: Versions,
  signal?: AbortSignal,
): Promise<TextMerge> {
  const all = [versions.workdir, versions.base, versions.task];
  const coding = UTF_16.find(({ bom }) =>
    all.every((bytes) => bytes.toString('hex', 0, 2) === bom),
  );
  const texts = coding ? all.map((bytes) => coding.toUtf8(bytes)) : all;
  const isLossy = coding && texts.some((text, at) => !all[at]?.equals(coding.fromUtf8(text)));
  if (isLossy || texts.some((text) => text.includes(0))) {
    return { cause: 'both changed it, and it is not text' };
  }

  const paths = texts.map((text) => `${objects.dir}/${objects.put(text)}`);
  const labels = ['workdir', 'base', 'task'].flatMap((label) => ['-L', label]);
  const { exitCode, stdout } = await runGit(['merge-file', '-p', ...labels, ...paths], {
    signal,
  }).then(
    (merged) => ({ exitCode: 0, stdout: merged }),
    (error: unknown) => (error instanceof GitExit ? error : { exitCode: null, stdout: '' }),
  );
  signal?.throwIfAborted();
  const output = toBuffer(stdout);
  if (exitCode === 0) return { merged: coding ? coding.fromUtf8(output) : output };
  // The status is the number of conflicts, up to 127.
  if (exitCode === null || exitCode > 127) {
    return {
      cause: 'both changed it, and merging needs git, which could not be run on the server',
    };
  }
  const endings = new Set(
    texts.filter((text) => text.includes('\n')).map((text) => text.includes('\r\n')),
  );
  const cause = `both changed the same lines${endings.size > 1 ? ', and the line endings (CRLF or LF) differ' : ''}`;
  return { cause, lines: conflictsIn(output.toString()) };
}

function conflictsIn(text: string): string {
  const shown: string[] = [];
  let isInside = false;
  for (const line of text.split(/\r?\n/)) {
    isInside ||= line === '<<<<<<< workdir';
    if (isInside) shown.push(line);
    isInside &&= line !== '>>>>>>> task';
  }
  return shown.join('\n');
}

/** To git, UTF-16 is binary. It is merged as UTF-8, with its mark as the first character. */
const UTF_16 = [
  { bom: 'fffe', order: (bytes: Buffer): Buffer => bytes },
  {
    bom: 'feff',
    order: (bytes: Buffer): Buffer => Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16(),
  },
].map(({ bom, order }) => ({
  bom,
  toUtf8: (bytes: Buffer): Buffer => Buffer.from(order(bytes).toString('utf16le')),
  fromUtf8: (bytes: Buffer): Buffer => order(Buffer.from(bytes.toString(), 'utf16le')),
}));
