import { joinPath } from '../files/path.js';
import { type Change, diffCommand, MAX_COMPARED_MIB } from './changes.js';
import { toBytes, toText } from './process.js';
import type { Session } from './session.js';

/**
 * The lines of the patch of the `wanted` changes, among `all` that `git diff` found for `sides`.
 *
 * Git is asked for every file, since a list of paths would also match what lies below them. A
 * file's part is kept only if its first line is one that we expect. No content can pass for such a
 * line, because git puts a sign before each line of content.
 */
export async function* readPatch(
  session: Session,
  sides: readonly string[],
  all: readonly Change[],
  wanted: ReadonlySet<Change>,
): AsyncGenerator<string[]> {
  const { git, prefix } = session;
  const root = joinPath(session.root, '');
  const spell = (side: string, name: string): string =>
    quote(`${side}/${toBytes(root)}${name.slice(prefix.length)}`);
  const headerOf = ({ oldName, name }: Change): string =>
    `diff --git ${spell('a', oldName)} ${spell('b', name)}`;
  const headers = new Set([...wanted].map(headerOf));
  for (const change of all) if (!wanted.has(change)) headers.delete(headerOf(change));
  if (headers.size === 0) return;

  const unseen = new Set(headers);
  const options = ['--patch', `--src-prefix=a/${root}`, `--dst-prefix=b/${root}`];
  if (prefix) options.push(`--relative=${toText(prefix)}`);
  let isWanted = false;
  let rest = '';
  for await (const chunk of git.stream(diffCommand(...sides, ...options, ...session.pathspec))) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield lines
      .filter((line) => {
        if (line.startsWith('diff --git ') || line.startsWith('* Unmerged path ')) {
          isWanted = headers.has(line);
          unseen.delete(line);
        }
        return isWanted;
      })
      .map((line) => line.replace(/^rename (from|to) "?/, (start) => start + toBytes(root)));
    if (!isWanted && unseen.size === 0) return;
  }
}

const MAX_LINE_BYTES = 4000;

/** A line of a patch or a file as text, with a note on whatever is not exact. */
export function present({ notes }: Session, line: string): string {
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
  if (toBytes(text) !== line) notes.add('\uFFFD stands for bytes that are not UTF-8.');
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
