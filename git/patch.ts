import { joinPath } from '../files/path.js';
import type { Change } from './changes.js';
import { toBytes, toText } from './process.js';
import type { Session } from './session.js';

export interface PatchRequest {
  /** The `git diff` command that listed the changes. */
  readonly diff: readonly string[];
  readonly wanted: readonly Change[];
  readonly withheld: readonly Change[];
  /** In lines. */
  readonly offset: number;
}

const PAGE_BYTES = 48_000;

/** Git holds both versions of a file in memory to compare them. */
export const MAX_COMPARED_MIB = 8;

/** One page of the patch of the wanted changes. */
export async function readPatch(
  session: Session,
  request: PatchRequest,
): Promise<{ patch: string; next_offset?: number }> {
  let patch = '';
  let bytes = 0;
  let position = 0;
  for await (const line of wantedLines(session, request)) {
    if (position++ < request.offset) continue;
    const text = present(session, line);
    bytes += Buffer.byteLength(JSON.stringify(text));
    if (bytes > PAGE_BYTES) return { patch, next_offset: position - 1 };
    patch += `${text}\n`;
  }
  return { patch };
}

const MAX_LINE_BYTES = 4000;

/**
 * Git is asked for every file, since a list of paths would also match what lies below them. A
 * file's part is kept only if its first line is one that we expect. No content can pass for such a
 * line, because git puts a sign before each line of content.
 */
async function* wantedLines(session: Session, request: PatchRequest): AsyncGenerator<string> {
  const before = `a/${joinPath(session.root, '')}`;
  const after = `b/${joinPath(session.root, '')}`;
  const headerOf = ({ oldName, name }: Change): string =>
    `diff --git ${quote(toBytes(before) + oldName)} ${quote(toBytes(after) + name)}`;
  const headers = new Set(request.wanted.map(headerOf));
  for (const change of request.withheld) headers.delete(headerOf(change));
  if (headers.size === 0) return;

  const unseen = new Set(headers);
  const options = ['--patch', `--src-prefix=${before}`, `--dst-prefix=${after}`];
  let isWanted = false;
  let rest = '';
  for await (const chunk of session.git.stream([...request.diff, ...options, '--'])) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) {
      if (line.startsWith('diff --git ') || line.startsWith('* Unmerged path ')) {
        isWanted = headers.has(line);
        if (!isWanted && unseen.size === 0) return;
        unseen.delete(line);
      }
      if (isWanted) yield line;
    }
  }
}

function present({ notes }: Session, line: string): string {
  if (line.startsWith('Binary files ')) {
    notes.add(
      `"Binary files differ" stands for a file that is binary, marked so, or over ${MAX_COMPARED_MIB} MiB.`,
    );
  }
  if (line.length > MAX_LINE_BYTES) {
    notes.add(`Lines over ${MAX_LINE_BYTES} bytes are cut, and end with "[cut]".`);
    return `${toText(line.slice(0, MAX_LINE_BYTES))}[cut]`;
  }
  const text = toText(line);
  if (toBytes(text) !== line) notes.add('\uFFFD in the patch stands for bytes that are not UTF-8.');
  return text;
}

/** As git writes a name, with `core.quotePath` off. */
function quote(name: string): string {
  const escaped = name.replace(
    /["\\]|[^ -~\x80-\xff]/g,
    (byte) => `\\${ESCAPES[byte] ?? byte.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}

const ESCAPES: Readonly<Record<string, string>> = {
  '\x07': 'a',
  '\b': 'b',
  '\t': 't',
  '\n': 'n',
  '\v': 'v',
  '\f': 'f',
  '\r': 'r',
  '"': '"',
  '\\': '\\',
};
