import { basename, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { mapStrings, type Payload } from './payload.js';

/** Keeps the place of a workdir on its host out of what a task reports. */
export interface Mask {
  prose(text: string): string;
  /** As `prose`, but a neighbour of the workdir keeps its name: for text that a person must judge. */
  readable(text: string): string;
  event(payload: Payload): Payload;
  /** Adds `outside_paths` if any path leads out of the workdir, since nobody can approve a blank. */
  approval(payload: Payload): Payload;
}

const WORKDIR = '<workdir>';
const OUTSIDE = '<outside-workdir>';

const PATH_KEYS = new Set([
  'path',
  'cwd',
  'relative_cwd',
  'host_path',
  'file_path',
  'notebook_path',
  'blocked_path',
  'grantRoot',
  'read',
  'write',
  'readableRoots',
  'writableRoots',
]);
/** `/bin/ls` as a command, or `/api/v1` as the text of an edit, is no path. */
const PROSE_KEYS = new Set([
  'command',
  'text',
  'message',
  'content',
  'pattern',
  'old_string',
  'new_string',
]);
const PRIVATE_KEYS = new Set(['native_session_id', 'native_turn_id', 'thread_id', 'turn_id']);

export function createMask(root: string, cwd: string): Mask {
  const mention = mentionOf(root);
  const rewrite = (text: string, neighbour: (suffix: string) => string): string =>
    root === '/'
      ? text
      : text.replaceAll(mention, (_, suffix: string) => (suffix ? neighbour(suffix) : WORKDIR));
  const prose = (text: string): string => rewrite(text, () => OUTSIDE);
  const readable = (text: string): string =>
    rewrite(text, (suffix) => `${WORKDIR}/../${basename(root)}${suffix}`);

  function maskPath(text: string, outside?: Set<string>): string {
    const absolute = resolve(cwd, text);
    const path = relative(root, absolute);
    if (path !== '..' && !path.startsWith('../')) return path || '.';
    outside?.add(readable(absolute));
    return OUTSIDE;
  }

  return {
    prose,
    readable,
    event: (payload) =>
      mapStrings(
        payload,
        (text, key) => (seemsPath(text, key) ? maskPath(text) : prose(text)),
        PRIVATE_KEYS,
      ),
    approval(payload) {
      const outside = new Set<string>();
      // No guessing here: text that was taken for a path would be hidden from its judge.
      const maskString = (text: string, key: string): string =>
        PATH_KEYS.has(key) ? maskPath(text, outside) : readable(text);
      const masked = mapStrings(payload, maskString, PRIVATE_KEYS);
      return outside.size > 0 ? { ...masked, outside_paths: [...outside] } : masked;
    },
  };
}

const seemsPath = (text: string, key: string): boolean =>
  PATH_KEYS.has(key) || (!PROSE_KEYS.has(key) && /^\/\S*$/.test(text));

/** Prose in these scripts runs up to a path with no space, so their letters are not part of its name. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => String.raw`\p{Script_Extensions=${script}}`)
  .join('');
const IN_NAME = String.raw`(?![${UNSPACED}])[\p{L}\p{N}]`;

/** The root where it begins a path, and whatever makes its last name a longer one. */
function mentionOf(root: string): RegExp {
  const inUrl = pathToFileURL(root).pathname;
  const inShell = root.replaceAll(/[\s!"#$&'()*;<>?[\]`{|}]/g, '\\$&');
  const spellings = [...new Set([root, inUrl, inShell])].map(escapeForRegExp).join('|');
  // A path may be glued to an option (`-I/src`), an escape (`\n/src`), a colour or Markdown's `_`.
  const glue = String.raw`(?:^|\s)(?:-[A-Za-z]|_{1,2})|\\[nrt]|\.\.\.|\[[\d;]{0,16}m`;
  const start = `(?:(?<!${IN_NAME}|[_.])|(?<=${glue}))`;
  const longerName = `((?:(?:\\.|_{1,2})?(?:${IN_NAME}|[+~@-])){0,255})`;
  return new RegExp(`${start}(?:${spellings})${longerName}`, 'gu');
}

const escapeForRegExp = (text: string): string => text.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');
