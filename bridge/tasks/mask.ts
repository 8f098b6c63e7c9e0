import { basename, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Fingerprint, hideLogins } from '../../contract/logins.js';
import { mapStrings, type Payload } from './payload.js';

/** Hides the workdir's host path in what a task reports. */
export interface Mask {
  prose(text: string): string;
  /** For text that a person must judge. As `prose`, but `/src/app2` beside `/src/app` keeps its name. */
  readable(text: string): string;
  event(payload: Payload): Payload;
  /** Adds `outside_paths` if any path leaves the workdir, so that the approver sees which are meant. */
  approval(payload: Payload): Payload;
}

const WORKDIR = '<workdir>';
const OUTSIDE = '<outside-workdir>';
/** If the agent itself wrote `cat <workdir>/etc/hosts`, a shell would overwrite `/etc/hosts`. */
const FORGED_MARK = /<(?=(?:workdir|outside-workdir|login)>)/g;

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
/** Values under these keys are never treated as paths, even if they look like one, as `/api/v1` does. */
const PROSE_KEYS = new Set([
  'command',
  'text',
  'message',
  'output',
  'content',
  'pattern',
  'old_string',
  'new_string',
]);
const PRIVATE_KEYS = new Set(['native_session_id', 'native_turn_id', 'thread_id', 'turn_id']);

export function createMask(root: string, cwd: string): Mask {
  const maskRoot = maskOfRoot(root);
  const prose = (text: string): string => maskRoot(text, false);
  const readable = (text: string): string => maskRoot(text, true);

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
      // Only known keys count as paths: text mistaken for one would be hidden from the approver.
      const maskString = (text: string, key: string): string => {
        if (PATH_KEYS.has(key)) return maskPath(text, outside);
        return readable(key === 'command_display' ? text.replace(FORGED_MARK, '\\u003c') : text);
      };
      const masked = mapStrings(payload, maskString);
      return outside.size > 0 ? { ...masked, outside_paths: [...outside] } : masked;
    },
  };
}

/** Also hides the values of logins, which `known` gives as they are at that moment. */
export function withoutLogins(mask: Mask, known: () => readonly Fingerprint[]): Mask {
  const hide = (text: string): string => hideLogins(text, known());
  return {
    prose: (text) => mask.prose(hide(text)),
    readable: (text) => mask.readable(hide(text)),
    event: (payload) => mapStrings(mask.event(payload), hide),
    approval: (payload) => mapStrings(mask.approval(payload), hide),
  };
}

function maskOfRoot(root: string): (text: string, namesNeighbours: boolean) => string {
  if (root === '/') return (text) => text;
  const mention = mentionOf(root);
  return (text, namesNeighbours) =>
    text.replaceAll(mention, (_, suffix: string) => {
      if (!suffix) return WORKDIR;
      return namesNeighbours ? `${WORKDIR}/../${basename(root)}${suffix}` : OUTSIDE;
    });
}

const seemsPath = (text: string, key: string): boolean =>
  PATH_KEYS.has(key) || (!PROSE_KEYS.has(key) && /^\/\S*$/.test(text));

/** These scripts put no space between a word and a path, so their letters do not extend its name. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => String.raw`\p{Script_Extensions=${script}}`)
  .join('');
const IN_NAME = String.raw`(?![${UNSPACED}])[\p{L}\p{N}]`;

/** Matches the root at the start of a path. Captures any rest of its last name: the `2` of `app2`. */
function mentionOf(root: string): RegExp {
  const inUrl = pathToFileURL(root).pathname;
  const inShell = root.replaceAll(/[\s!"#$&'()*;<>?[\]`{|}]/g, '\\$&');
  const spellings = [...new Set([root, inUrl, inShell])].map(escapeForRegExp).join('|');
  // A path may directly follow an option (`-I/src`), an escape (`\n/src`), a colour or Markdown's `_`.
  const prefix = String.raw`(?:^|\s)(?:-[A-Za-z]|_{1,2})|\\[nrt]|\.\.\.|\[[\d;]{0,16}m`;
  const start = `(?:(?<!${IN_NAME}|[_.])|(?<=${prefix}))`;
  const longerName = `((?:(?:\\.|_{1,2})?(?:${IN_NAME}|[+~@-])){0,255})`;
  return new RegExp(`${start}(?:${spellings})${longerName}`, 'gu');
}

const escapeForRegExp = (text: string): string => text.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');
