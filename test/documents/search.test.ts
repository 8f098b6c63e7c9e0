import { expect, test } from 'vitest';
import { pathsOf, serveWorkdir } from '../support/served-workdir.js';
import { DRAWN_PAGE, office, pdf, sample, textPage, wordXml } from './make.js';

const SAMPLES = ['budget.xlsx', 'lease.docx', 'lease.pdf', 'talk.pptx'];
const serveSamples = () =>
  serveWorkdir({ ...Object.fromEntries(SAMPLES.map((name) => [name, sample(name)])), md: '租' });

test('matches in documents and in text files come in one order', async () => {
  const document = office(wordXml('hit'));
  const files = {
    'a.docx': document,
    b: 'hit',
    'c.docx': office(wordXml('no')),
    'd.docx': document,
    e: 'hit',
  };
  const w = await serveWorkdir(files);
  expect(pathsOf(await w.call('search_text', { query: 'hit' }))).toEqual([
    'a.docx',
    'b',
    'd.docx',
    'e',
  ]);
});

test('a match says where it is, and its line is the one that a read gives', async () => {
  const w = await serveSamples();
  const { matches } = await w.call('search_text', { query: '房租|逾期|gently|^租$', regex: true });
  expect(matches.map(({ path, where }) => [path, where])).toEqual([
    ['budget.xlsx', 'Sheet "budget"'],
    ['lease.docx', '租金'],
    ['lease.pdf', 'Page 2 of 2'],
    ['md', undefined],
    ['talk.pptx', 'Slide 1 of 2'],
  ]);
  for (const { path, line, text } of matches) {
    const { content } = await w.call('read_text_file', { path, start_line: line, max_lines: 1 });
    expect(content.trimEnd()).toBe(text);
  }
});

test('a phrase is found as it is typed, across lines, hyphens and curly quotes', async () => {
  const w = await serveSamples();
  const query =
    "tenant's rent is due on the first day of each month, and a late payment bears interest at the rate that the bank has";
  expect((await w.call('search_text', { query })).total).toBe(2);

  const broken = await serveWorkdir({ a: pdf([textPage('a com-', 'plex multi-', 'agent plan')]) });
  const found = await broken.call('search_text', { query: 'complex multi-agent', path: 'a' });
  expect(found.total).toBe(1);
});

test('the source of a PDF is never searched, and what has no text is counted', async () => {
  const files = {
    'a.pdf': pdf([textPage('the fee'), DRAWN_PAGE]),
    'locked.pdf': sample('locked.pdf'),
    'scan.pdf': pdf([DRAWN_PAGE]),
  };
  const w = await serveWorkdir(files);
  expect(await w.call('search_text', { query: 'rent' })).toMatchObject({
    matches: [],
    passed_over: [
      { reason: 'no_text', count: 2 },
      { reason: 'scanned_pages', count: 1, example: 'a.pdf' },
    ],
  });

  const plain = await serveWorkdir(files, { server: { toolGroups: new Set() } });
  for (const query of ['rent', 'absent']) {
    const { matches, passed_over } = await plain.call('search_text', { query });
    expect([matches, passed_over]).toMatchObject([[], [{ reason: 'binary', count: 3 }]]);
  }
  expect((await plain.fail('read_text_file', { path: 'a.pdf' })).text).toContain('--extras');
});
