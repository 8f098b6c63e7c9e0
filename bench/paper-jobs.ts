// Everyday jobs in a folder of papers, and finding one's way in a folder.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sample } from '../test/documents/make.js';
import { gitIn } from '../test/support/git.js';
import { writeFiles } from '../test/support/scratch.js';
import type { Job } from './jobs.js';

const workdir = 'work';
const EXECA = new URL('../node_modules/execa', import.meta.url);
const SAMPLES = ['lease.pdf', 'lease.docx', 'budget.xlsx', 'talk.pptx'];

const filesFrom = (count: number, file: (n: number) => [string, string | Buffer]) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => file(n)));

/** 200 documents, of which the 50 PDFs and 50 Word files hold `PHRASE`. */
export const writePapers = (folder: string) =>
  writeFiles(
    folder,
    filesFrom(200, (n) => [`papers/${n}-${SAMPLES[n % 4]}`, sample(SAMPLES[n % 4]!)]),
  );
export const PHRASE = 'late payment bears interest at the rate that the bank has';

export const PAPER_JOBS: Job[] = [
  {
    work: 'Read a PDF, a Word file and a workbook',
    atMost: { calls: 3 },
    async ours(call, folder) {
      for (const path of SAMPLES.slice(0, 3)) {
        writeFiles(folder, { [path]: sample(path) });
        assert.match((await call('read_text_file', { workdir, path })).content, /Rent[^]*租/);
      }
    },
  },
  {
    work: 'Find a phrase in 200 mixed documents',
    atMost: { calls: 1 },
    async ours(call, folder) {
      writePapers(folder);
      assert.equal((await call('search_text', { workdir, query: PHRASE })).total, 100);
    },
  },
  {
    work: 'Sort 40 files into folders',
    atMost: { calls: 2 },
    async ours(call, folder) {
      writeFiles(
        folder,
        filesFrom(40, (n) => [`inbox/${2020 + (n % 5)}-bill-${n}.txt`, `${n}`]),
      );
      const { tree } = await call('list_directory', { workdir, path: 'inbox', depth: 1 });
      const changes = tree['inbox/'].map((name: string) => ({
        action: 'move',
        path: `inbox/${name}`,
        destination: `bills/${name.slice(0, 4)}/`,
      }));
      await call('change_paths', { workdir, changes });
      assert.equal(readdirSync(join(folder, 'bills/2024')).length, 8);
    },
  },
  {
    work: 'Delete a folder, and take that back',
    atMost: { calls: 2 },
    async ours(call, folder) {
      const changes = [{ action: 'delete', path: 'src' }];
      const { change_id } = await call('change_paths', { workdir, changes });
      assert.ok(!existsSync(join(folder, 'src')));
      await call('undo_change', { change_id });
      assert.match(readFileSync(join(folder, 'src/a.js'), 'utf8'), /getUser/);
    },
  },
  {
    work: 'Layout, README, status and last commits of 160 files',
    atMost: { calls: 4, bytes: 5000 },
    async ours(call, folder) {
      const git = gitIn(folder);
      // The names of a real project. The README is one line, so that the bytes are those beside it.
      const names = readdirSync(EXECA, { recursive: true, encoding: 'utf8' }).filter(
        (path) => /\.[jt]s$/.test(path) && !path.includes('node_modules'),
      );
      const room = 159 - git('ls-files').trim().split('\n').length;
      const paths = [...names, ...names.map((path) => `test/${path}`)].slice(0, room);
      writeFiles(folder, Object.fromEntries(paths.map((path) => [path, ''])));
      writeFiles(folder, { 'README.md': '# App\n' });
      git('add', '-A');
      for (let n = 0; n < 12; n += 1) {
        git('commit', '--allow-empty', '-qm', `Handle an empty list in step ${n} of the import`);
      }
      writeFiles(folder, { 'src/a.js': 'changed' });
      assert.equal((await call('list_directory', { workdir, depth: 4 })).has_more, false);
      await call('read_text_file', { workdir, path: 'README.md' });
      assert.match(JSON.stringify(await call('inspect_git', { workdir })), /src\/a.js/);
      assert.match(
        JSON.stringify(await call('inspect_git', { workdir, view: 'log', limit: 5 })),
        /step 11/,
      );
    },
  },
  {
    work: 'List a folder whose names take 5,300 bytes',
    atMost: { calls: 1, bytes: 8000 },
    async ours(call, folder) {
      writeFiles(
        folder,
        filesFrom(212, (n) => [`scans/${`scan-${n}`.padEnd(21, '-')}.txt`, '']),
      );
      const { tree } = await call('list_directory', { workdir, path: 'scans', depth: 1 });
      assert.equal(tree['scans/'].join('').length, 5300);
    },
  },
];
