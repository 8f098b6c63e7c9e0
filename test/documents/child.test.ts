import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { scratch } from '../support/scratch.js';
import { startWorkdirServer } from '../support/served-workdir.js';
import { office, wordXml } from './make.js';

const childrenOf = (pid: number) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

test('the parser starts when needed, has limits, is asked once a revision, and is replaced if it dies', async () => {
  const w = await startWorkdirServer(
    scratch({ a: 'text', 'a.docx': office(wordXml('a')), 'b.docx': office(wordXml('b')) }),
  );
  const read = async (path: string) => (await w.call('read_text_file', { path })).content;
  await read('a');
  expect(childrenOf(w.pid)).toEqual([]);

  await read('a.docx');
  const [child] = childrenOf(w.pid);
  expect(readFileSync(`/proc/${child}/limits`, 'utf8')).toMatch(/data size +2147483648/);
  process.kill(child!, 'SIGKILL');
  await vi.waitUntil(() => childrenOf(w.pid).length === 0, 30_000);
  expect([await read('a.docx'), childrenOf(w.pid)]).toEqual(['a\n', []]);
  expect(await read('b.docx')).toBe('b\n');
});
