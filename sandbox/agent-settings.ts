// What an agent's settings say that it needs. They are the user's own, never a project's.

import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseJSONC } from 'confbox/jsonc';
import { parseTOML } from 'confbox/toml';
import { parse as splitWords } from 'shell-quote';
import { z } from 'zod';
import type { Environment } from '../contract/environment.js';
import type { InSandbox } from '../runtimes/runtime.js';
import { readIfThere, statusAt } from './look.js';
import { SECRET_NAME } from './variables.js';

/** `undefined` for another kind of file, or a broken one, of which the agent itself will complain. */
export function readSettingsFile(path: string): unknown {
  const parse = PARSERS.find(([name]) => name.test(basename(path)))?.[1];
  try {
    return parse?.(readFileSync(path, 'utf8').replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}

const PARSERS: readonly (readonly [RegExp, (text: string) => unknown])[] = [
  [/\.toml$/, parseTOML],
  [/\.jsonc?$/, (text) => parseJSONC(text, { allowTrailingComma: true })],
  [/\.env$/, (text) => process.getBuiltinModule('node:util').parseEnv(text)],
];

/** Each string in a value, with the key that it stands under. */
export function stringsIn(value: unknown, key = ''): (readonly [key: string, text: string])[] {
  if (typeof value === 'string') return [[key, value]];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, inner]) =>
    stringsIn(inner, Array.isArray(value) ? key : name),
  );
}

/** The variables that settings name, as `env_key = "NAME"`, `${NAME}` and `{env:NAME}` do. */
export const variablesNamedIn = (settings: unknown): string[] =>
  stringsIn(settings).flatMap(([, text]) => text.match(VARIABLE) ?? []);

const VARIABLE = /^[A-Z][A-Z0-9_]+$|(?<=\$\{?|\{env:)[A-Za-z_]\w*/g;

/** The values of keys and tokens. A short value would be found in ordinary text too. */
export const secretsIn = (settings: unknown): string[] =>
  stringsIn(settings).flatMap(([key, text]) => {
    const value = SECRET_NAME.test(key) && /^(?:Bearer )?([^\s/~${]\S{11,})$/.exec(text)?.[1];
    if (!value || /^[A-Z]+(?:_[A-Z0-9]+)+$|^https?:/.test(value)) return [];
    return HOLDS_SECRET.test(key) || /\d/.test(value) ? [value] : [];
  });

/** Under a name such as `selectedAuthType` or `keywords`, a value with no digit is only a word. */
const HOLDS_SECRET = /(?:.key|token|secret|password|authorization)$/i;

/** Every agent lists its MCP servers by name, and gives a `command` for one that it starts itself. */
export function mcpServersIn(settings: unknown): InSandbox['mcpServers'] {
  if (typeof settings !== 'object' || settings === null) return [];
  return Object.entries(settings).flatMap(([key, value]) => {
    const servers = /^mcp(?:_?servers)?$/i.test(key) && byName.safeParse(value).data;
    if (!servers) return mcpServersIn(value);
    return Object.entries(servers).map(([name, entry]) => ({ name, isLocal: 'command' in entry }));
  });
}

const byName = z.record(z.string(), z.record(z.string(), z.unknown()));

/** The paths of the MCP servers, hooks and helpers that settings start. */
export function programsNamedIn(settings: unknown, home: string, env: Environment): string[] {
  const words = stringsIn(settings)
    .filter(([key]) => STARTS_PROGRAM.test(key))
    .flatMap(([key, text]) => (key === 'cwd' ? ['--directory', text] : wordsOf(text, env)))
    .map((word) => word.replace(/^~(?=\/)/, () => home));
  // Any other path is what the program works on, as a folder is for a server of files.
  return words.filter((word, at) => word.startsWith('/') && isProgram(word, words[at - 1]));
}

const STARTS_PROGRAM = /^(?:command|args|cwd|notify|bash|apiKeyHelper)$/;

function wordsOf(text: string, env: Environment): string[] {
  if (statusAt(text)) return [text];
  try {
    return splitWords(text, env).filter((word) => typeof word === 'string');
  } catch {
    return [];
  }
}

/** If `path` is a short script, the programs that it starts by their full paths. */
export function programsWrappedBy(path: string, home: string): string[] {
  const size = statusAt(path)?.size ?? Number.POSITIVE_INFINITY;
  const script = size <= MAX_WRAPPER_BYTES ? readIfThere(path) : '';
  if (!script.startsWith('#!')) return [];
  const paths = script
    .replaceAll(/\$HOME\b|\$\{HOME\}|~(?=\/)/g, () => home)
    .match(/(?<![\w}).])\/[^\s"'`;:)]+/g);
  return (paths ?? []).filter((each) => isProgram(each));
}

const MAX_WRAPPER_BYTES = 4096;

export function isProgram(path: string, wordBefore = ''): boolean {
  const status = statusAt(path);
  if (!status) return false;
  if (!status.isDirectory()) return SCRIPT.test(path) || (status.mode & 0o111) !== 0;
  return (
    /^--(?:directory|project|prefix)$/.test(wordBefore) &&
    ['package.json', 'pyproject.toml'].some((name) => statusAt(join(path, name)))
  );
}

const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|sh|jar|php|pl)$/;
