import { join } from 'node:path';
import { expect, test } from 'vitest';
import { environmentForAgents, readEnvironment } from '../../settings/environment.js';
import { scratch } from '../support/scratch.js';
import { refusal } from './read.js';

const CLEAN = 'WORKDIR_01_ALIAS=notes\nWORKDIR_01_DESCRIPTION=Café notes\n';

const read = (content: string | Uint8Array, own = {}) =>
  readEnvironment(join(scratch({ '.env': content }), '.env'), own);

test.each([
  ['a BOM', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['no final newline', CLEAN.trimEnd()],
  ['double quotes', CLEAN.replace(/=(.*)/g, '="$1"')],
  ['single quotes', CLEAN.replace(/=(.*)/g, "='$1'")],
  ['export', CLEAN.replaceAll('WORKDIR', 'export WORKDIR')],
  [
    'spaces, blank lines and comments',
    `# WORKDIR_02_ALIAS\n\n${CLEAN.replace(/=(.*)/g, ' = $1  # in $HOME\n')}`,
  ],
])('a file with %s reads as a clean one', (_, content) => {
  expect(read(content)).toEqual({
    WORKDIR_01_ALIAS: 'notes',
    WORKDIR_01_DESCRIPTION: 'Café notes',
  });
});

test.each([
  ['UTF-16 with a BOM', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), /Save it as UTF-8/],
  ['UTF-16 without one', Buffer.from('WORKDIR_01_ALIAS=a', 'utf16le'), /Save it as UTF-8/],
  ['Latin-1', Buffer.from(CLEAN, 'latin1'), /Save it as UTF-8/],
  [
    'a name in lower case',
    `${CLEAN}serverfs_extra_deny_globs=a`,
    /line 3: write serverfs_extra_deny_globs in capitals/,
  ],
  [
    'no equals sign',
    'SERVERFS_EXTRA_DENY_GLOBS secret',
    /line 1: write SERVERFS_EXTRA_DENY_GLOBS=VALUE/,
  ],
  ['a space before a colon', 'SERVERFS_TASK_ID : a', /line 1: write SERVERFS_TASK_ID=VALUE/],
  ["another shell's command", 'set SERVERFS_ALLOW_HIDDEN=false', /line 1: write NAME=VALUE/],
  ['a list that wraps', 'SERVERFS_EXTRA_DENY_GLOBS=a,\n  private', /line 2: write NAME=VALUE/],
  ['a zero-width space', 'A="1\n2"\n\u200BSERVERFS_UID=1', /line 3: write NAME=VALUE/],
  ['a # that would cut a value short', 'WORKDIR_01_PATH=/src/c#', /line 1: put quotes around/],
  [
    'a reference to a variable',
    'WORKDIR_01_PATH="$HOME/src"',
    /line 1: WORKDIR_01_PATH refers to another variable/,
  ],
])('a file with %s gets a message that names the cause', (_, content, message) => {
  expect(refusal(() => read(content))).toMatch(message);
});

test("another program's value may span lines, and its name may stand alone", () => {
  expect(read('CERT="a b\r\n-- c"\nHTTPS_PROXY\nKEY=\'x\ny z\'')).toEqual({
    CERT: 'a b\n-- c',
    KEY: 'x\ny z',
  });
});

test('a missing file is named', () => {
  expect(refusal(() => readEnvironment('/nonexistent/.env', {}))).toBe(
    '--env-file /nonexistent/.env: no such file.',
  );
});

test('a variable of the process wins over the file, unless it is empty', () => {
  expect(read('A=file\nB=file\nC=file', { A: 'own', B: '' })).toEqual({
    A: 'own',
    B: 'file',
    C: 'file',
  });
});

test("a relative path is taken from the file's folder, as Compose takes it", () => {
  const root = scratch({
    'conf/.env':
      'WORKDIR_01_PATH=../src\nWORKDIR_02_PATH=~/a\nSERVERFS_CODEX_BIN=bin/codex\nSERVERFS_CLAUDE_BIN=claude',
  });
  expect(readEnvironment('~/conf/.env', { HOME: root })).toEqual({
    HOME: root,
    WORKDIR_01_PATH: join(root, 'src'),
    WORKDIR_02_PATH: '~/a',
    SERVERFS_CODEX_BIN: join(root, 'conf/bin/codex'),
    SERVERFS_CLAUDE_BIN: 'claude',
  });
});

test("agents get the user's variables, and no secret of ServerFS or the tunnel", () => {
  const users = { PATH: '/bin', OPENAI_API_KEY: 'theirs', MCP_TIMEOUT: '5' };
  const secrets = {
    SERVERFS_JEV_API_KEY: 'a',
    SERVERFS_HTTP_API_KEY: 'b',
    CONTROL_PLANE_API_KEY: 'c',
    MCP_EXTRA_HEADERS: 'd',
  };
  expect(environmentForAgents({ ...users, ...secrets })).toEqual(users);
});
