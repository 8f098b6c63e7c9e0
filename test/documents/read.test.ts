import { truncateSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serveWorkdir } from '../support/served-workdir.js';
import { DRAWN_PAGE, FILLED_FIELD, office, pdf, sample, textPage, wordXml } from './make.js';

async function linesOf(path: string, bytes: string | Buffer = sample(path)) {
  const w = await serveWorkdir({ [path]: bytes });
  return (await w.call('read_text_file', { path })).content.trimEnd().split('\n');
}

const DUE =
  'The tenant’s rent is due on the first day of each month, and a late payment bears interest at the rate that the bank has published for that day.';
const CHINESE = `${'租金应当在每月一日支付，'.repeat(3)}逾期支付的按日计算利息。`;

test('a Word file has its headings, numbers, table and notes, and no deleted or hidden text', async () => {
  expect(await linesOf('lease.docx')).toEqual([
    '# Rent',
    DUE,
    '4. Pets[Footnote 1]',
    '(i) Are allowed',
    '(ii) Stay inside',
    '5. Keys[Comment 1]',
    '| Month | Paid | Owed |',
    '| May |  | 900 |',
    '# 租金',
    CHINESE,
    '第十一条 利息',
    '[Footnote 1] Cats only.',
    '[Comment 1, by Owner] How many?',
    '[Header] Draft',
  ]);
});

test('the parts of an equation stay apart', async () => {
  const half = '<f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f>';
  expect(await linesOf('a.docx', office(`<document><p>${half}</p></document>`))).toEqual([
    '(1)/(2)',
  ]);
});

test('a PDF has its pages and whole paragraphs, and a cell stays under its heading', async () => {
  const lines: string[] = await linesOf('lease.pdf');
  expect(lines).toEqual(expect.arrayContaining(['[Page 1 of 2]', 'Rent', DUE, CHINESE]));
  const [head, row] = lines.slice(lines.findIndex((line) => line.includes('Month')));
  expect(row!.indexOf('900')).toBe(head!.indexOf('Owed'));
});

test('Hebrew and Arabic in a PDF are in reading order, also beside English and numbers', async () => {
  const text = (await linesOf('right-to-left.pdf')).join('\n');
  for (const phrase of [
    'שלום עולם ServerFS Bridge גרסה 2027 טובה (מאוד) היום.',
    'مرحبا بالعالم New York في عام 2027، لا مشكلة هنا.',
    'The word שלום עולם means hello world in Hebrew.',
    'המחיר הוא 1,250.50 שקלים, כולל 17% מס.',
  ]) {
    expect(text).toContain(phrase);
  }
  expect(text).toMatch(/שם +מחיר +כמות/);
});

test("the only cell in a row of a PDF's table stays under its heading", async () => {
  const table = 'BT /F 12 Tf 50 700 Td (Item) Tj 200 0 Td (Owed) Tj 0 -14 Td (900) Tj ET';
  const [, head, row] = await linesOf('a.pdf', pdf([table]));
  expect(row.indexOf('900')).toBe(head.indexOf('Owed'));
});

test('a PDF shows a filled field, Chinese in a font that it lacks, and which page has no text', async () => {
  const form = pdf([textPage('Name:')], FILLED_FIELD);
  expect(await linesOf('a.pdf', form)).toEqual(['[Page 1 of 1]', 'Name:', 'typed in']);
  expect(await linesOf('a', pdf(['BT /C 12 Tf 50 700 Td <D6D0CEC4> Tj ET', DRAWN_PAGE]))).toEqual([
    '[Page 1 of 2]',
    '中文',
    '[Page 2 of 2]',
    '[A picture or a scan, with no text]',
  ]);
});

test('a workbook shows each cell as it is formatted, in its row and column', async () => {
  expect(await linesOf('budget.xlsx')).toEqual([
    '[Sheet "budget"]',
    '1 | Item | Due | Share | Rent | Paid |',
    '2 | 房租 | 2025-03-01 | 12.50% | $1,200.50 | TRUE |',
    '4 | a\\|b |  |  | 0.3 | 007 |',
  ]);
});

test('a workbook may count days from 1904, hide a sheet, and leave a formula with no value', async () => {
  const book = office(
    '<workbook><workbookPr date1904="1"/><sheets><sheet name="Old" state="hidden" r:id="one"/></sheets></workbook>',
    {
      styles: '<styleSheet><cellXfs><xf/><xf numFmtId="14"/></cellXfs></styleSheet>',
      one: '<worksheet><row><c s="1"><v>1</v></c><c t="inlineStr"><is><t>a_x000A_b</t></is></c><c><f>A1+1</f></c><c><v>13800138000123</v></c></row></worksheet>',
    },
  );
  expect(await linesOf('a.XLSX', book)).toEqual([
    '[Sheet "Old", hidden]',
    '1 | 1904-01-02 | a b | =A1+1 | 13800138000123 |',
  ]);
});

test('slides come in the order of the show, with their notes', async () => {
  expect(await linesOf('talk.pptx')).toEqual([
    '[Slide 1 of 2]',
    'Plan',
    'Raise the rent',
    '[Notes]',
    'Say it gently.',
    '[Slide 2 of 2]',
    '谢谢',
  ]);
  const slide = (text: string) => `<sld><sp><ph type="title"/><p><t>${text}</t></p></sp></sld>`;
  const show = office(
    '<presentation><sldIdLst><sldId r:id="b" id="9"/><sldId id="8" r:id="a"/></sldIdLst></presentation>',
    { a: slide('A'), b: slide('B') },
  );
  expect(await linesOf('a.pptx', show)).toEqual(['[Slide 1 of 2]', '# B', '[Slide 2 of 2]', '# A']);
});

test('a document is paged like any text, and is read again once it changes', async () => {
  const w = await serveWorkdir({ 'a.docx': office(wordXml('one', 'two', 'three')) });
  const page = await w.call('read_text_file', { path: 'a.docx', start_line: 2, max_lines: 1 });
  expect(page).toMatchObject({ content: 'two\n', next_start_line: 3 });
  writeFileSync(w.at('a.docx'), office(wordXml('new')));
  const { files } = await w.call('read_text_files', { paths: ['a.docx'] });
  expect(files).toMatchObject([{ content: 'new\n', revision: await w.revisionOf('a.docx') }]);
});

const COMPOUND = Buffer.from('d0cf11e0a1b11ae10000', 'hex');

test.each([
  ['scan.pdf', pdf([DRAWN_PAGE]), 'is a scan'],
  ['locked.pdf', sample('locked.pdf'), 'protected by a password'],
  ['locked.xlsx', COMPOUND, 'protected by a password'],
  ['old.doc', COMPOUND, 'old binary format. Save it as .docx'],
  ['cut.pdf', '%PDF-1.7\n', 'damaged'],
  ['cut.docx', sample('lease.docx').subarray(0, 4000), 'damaged'],
  ['open.docx', office('<document><p>'), 'damaged'],
  ['bomb.docx', office(wordXml('a'), {}, 2 ** 30), 'inflates to over 256 MiB'],
  ['understated.docx', office(wordXml('a'.repeat(1e6)), {}, 100), 'damaged'],
  ['long.docx', office(wordXml('a'.repeat(2 ** 24 + 1))), 'over 16 MiB of text'],
])('%s is refused with its cause', async (path, bytes, cause) => {
  const w = await serveWorkdir({ [path]: bytes });
  const refusal = await w.fail('read_text_file', { path });
  expect(refusal).toMatchObject({ code: 'BINARY_FILE', text: expect.stringContaining(cause) });
});

test('a document over the size limit is refused unread', async () => {
  const w = await serveWorkdir({ 'a.pdf': pdf([textPage('a')]) });
  truncateSync(w.at('a.pdf'), 2 ** 30);
  expect(await w.code('read_text_file', { path: 'a.pdf' })).toBe('BINARY_FILE_TOO_LARGE');
});

test('no document can be edited, even one with no NUL byte', async () => {
  const w = await serveWorkdir({
    'a.pdf': pdf([textPage('rent')]),
    'a.docx': sample('lease.docx'),
  });
  for (const path of w.names()) {
    const { text } = await w.fail('edit_text_file', await w.editing(path, 'rent', 'fee'));
    expect(text).toMatch(/BINARY_FILE.*never edited/);
  }
});
