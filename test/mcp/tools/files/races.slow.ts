import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { refusingOpenat2 } from '../../../support/refuse-openat2.js';
import { scratch } from '../../../support/scratch.js';
import { startWorkdirServer } from '../../../support/served-workdir.js';

/** Exchanges two names in one step, again and again, until the test ends. */
async function keepExchanging(a: string, b: string) {
  const script = `
    const exchange = require('koffi').load(null).func('int renameat2(int, str, int, str, uint)');
    const pause = new Int32Array(new SharedArrayBuffer(4));
    const parent = process.ppid;
    console.log('ready');
    while (process.ppid === parent) {
      exchange(-100, process.argv[1], -100, process.argv[2], 2);
      Atomics.wait(pause, 0, 0, 0.05);
    }
  `;
  const child = spawn(process.execPath, ['-e', script, a, b], { env: {} });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  await once(child.stdout, 'data');
}

test.each([
  ['openat2', []],
  ['the openat walk', refusingOpenat2('ENOSYS')],
])('with %s, a directory swapped for a link leaks nothing', async (_, nodeArgs) => {
  const names = Array.from({ length: 30 }, (_, n) => `f${n}`);
  const top = scratch({
    ...Object.fromEntries(names.map((name) => [`w/d/sub/${name}`, 'hit inside'])),
    ...Object.fromEntries([...names, 'OUTSIDE'].map((name) => [`out/sub/${name}`, 'hit OUTSIDE'])),
  });
  symlinkSync('../out', join(top, 'w/link'));
  const w = await startWorkdirServer(join(top, 'w'), { nodeArgs });
  await keepExchanging(w.at('d'), w.at('link'));

  const outcomes = { served: 0, refused: 0 };
  for (let round = 0; round < 25 || outcomes.served === 0 || outcomes.refused === 0; round += 1) {
    const calls: [string, object][] = [
      ['read_text_file', { path: 'd/sub/f0' }],
      ['read_text_files', { paths: names.map((name) => `d/sub/${name}`) }],
      ['list_directory', { path: 'd/sub' }],
      ['search_text', { query: 'hit' }],
      ['search_text', { query: 'OUTSIDE', path: 'd/sub' }],
      ['find_files', { pattern: '*', limit: 100 }],
      ['find_files', { pattern: '*', limit: 100, include_ignored: false }],
      ['create_text_file', { path: `d/sub/new${round}/a`, content: '', parents: true }],
      ['copy_file', { path: 'd/sub/f0', destination: `copy${round}` }],
      ['move_path', { path: 'd/sub/OUTSIDE', destination: 'stolen' }],
    ];
    for (const [tool, args] of calls) {
      const { isError, text } = await w.raw(tool, { ...args });
      if (isError) expect(text).toMatch(/SYMLINK_NOT_ALLOWED|PATH_NOT_FOUND/);
      else expect(text).not.toContain('OUTSIDE');
      if (tool === 'read_text_file') outcomes[isError ? 'refused' : 'served'] += 1;
    }
  }
  expect(readdirSync(join(top, 'out/sub'))).toHaveLength(names.length + 1);
  expect(readFileSync(join(top, 'out/sub/f0'), 'utf8')).toBe('hit OUTSIDE');
});

test.each([
  ['openat2', []],
  ['the openat walk', refusingOpenat2('ENOSYS')],
])('with %s, a link that keeps changing leads only to what may be read', async (_, nodeArgs) => {
  const top = scratch({ 'w/d/f': 'open', 'w/e/f': 'open', 'w/.h/f': 'SECRET', 'out/f': 'SECRET' });
  const links = { a: 'd', toHidden: '.h', b: 'e', toOutside: '../out' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(top, 'w', name));
  const w = await startWorkdirServer(join(top, 'w'), { nodeArgs });
  // The link itself changes under `a`, and the directory that it leads to changes under `b`.
  await keepExchanging(w.at('a'), w.at('toHidden'));
  await keepExchanging(w.at('e'), w.at('toOutside'));

  const seen = new Set<string>();
  for (let round = 0; round < 25 || seen.size < 4; round += 1) {
    const paths = Array(15).fill(['a/f', 'b/f']).flat();
    for (const { path, content, error } of (await w.call('read_text_files', { paths })).files) {
      expect(content ?? error.code).toMatch(/^(open|SYMLINK_NOT_ALLOWED)$/);
      seen.add(`${path} ${content}`);
    }
    for (const path of ['a/new', 'b/new']) {
      expect(await w.code('create_text_file', { path, content: '' })).toBe('SYMLINK_NOT_ALLOWED');
    }
  }
});
