// Documents for tests and benchmarks. Those in samples/ were saved by LibreOffice, or by heif-enc.
import { readFileSync } from 'node:fs';
import { crc32, deflateRawSync } from 'node:zlib';

export const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url));

/** A PDF with no NUL byte, and one page for each content stream. /C is a Chinese font that it lacks. */
export function pdf(pages: string[], pageEntries = '') {
  const chinese =
    '<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/GBK-EUC-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>';
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, n) => `${4 + 2 * n} 0 R`).join(' ')}]>>`,
    stream('BT /F 12 Tf 2 2 Td (typed in) Tj ET', `/Subtype/Form/BBox[0 0 100 20]${FONTS('')}`),
    ...pages.flatMap((content, n) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents ${5 + 2 * n} 0 R${FONTS(`/C${chinese}`)}${pageEntries}>>`,
      stream(content),
    ]),
  ];
  const body = objects.map((object, n) => `${n + 1} 0 obj\n${object}\nendobj\n`).join('');
  return `%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`;
}

const FONTS = (more: string) =>
  `/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>${more}>>>>`;

const stream = (content: string, entries = '') =>
  `<</Length ${content.length}${entries}>>\nstream\n${content}\nendstream`;

export const textPage = (...lines: string[]) =>
  `BT /F 12 Tf 14 TL 50 760 Td ${lines.map((line) => `(${line}) '`).join(' ')} ET`;
export const DRAWN_PAGE = '1 0 0 rg 0 0 600 800 re f';
export const FILLED_FIELD =
  '/Annots[<</Type/Annot/Subtype/Widget/FT/Tx/F 4/Rect[50 600 150 620]/AP<</N 3 0 R>>>>]';

const relationships = (targets: Record<string, string>) =>
  `<Relationships>${Object.entries(targets)
    .map(([type, target]) => `<Relationship Id="${type}" Type="x/${type}" Target="${target}"/>`)
    .join('')}</Relationships>`;

/** An Office file whose main part refers to each of `related` by its key, as both id and type. */
export function office(main: string, related: Record<string, string> = {}, statedSize?: number) {
  const paths = Object.fromEntries(Object.keys(related).map((key) => [key, `${key}.xml`]));
  return zip(
    {
      '_rels/.rels': relationships({ officeDocument: '/main.xml' }),
      'main.xml': main,
      '_rels/main.xml.rels': relationships(paths),
      ...Object.fromEntries(Object.entries(related).map(([key, xml]) => [paths[key], xml])),
    },
    statedSize,
  );
}

export const wordXml = (...paragraphs: string[]) =>
  `<document>${paragraphs.map((text) => `<p><r><t>${text}</t></r></p>`).join('')}</document>`;

/** `statedSize` is what the archive says of main.xml. */
function zip(files: Record<string, string>, statedSize?: number) {
  const [bodies, directory]: [Buffer[], Buffer[]] = [[], []];
  const words = (...values: number[]) => Buffer.from(new Uint16Array(values).buffer);
  const longs = (...values: number[]) => Buffer.from(new Uint32Array(values).buffer);
  for (const [name, text] of Object.entries(files)) {
    const data = deflateRawSync(text);
    const size = (name === 'main.xml' && statedSize) || Buffer.byteLength(text);
    const header = [
      words(20, 0, 8, 0, 33),
      longs(crc32(text), data.length, size),
      words(name.length, 0),
    ];
    const offset = Buffer.concat(bodies).length;
    directory.push(
      longs(0x02014b50),
      words(20),
      ...header,
      words(0, 0, 0),
      longs(0, offset),
      Buffer.from(name),
    );
    bodies.push(longs(0x04034b50), ...header, Buffer.from(name), data);
  }
  const [body, list] = [Buffer.concat(bodies), Buffer.concat(directory)];
  const count = Object.keys(files).length;
  const end = [
    longs(0x06054b50),
    words(0, 0, count, count),
    longs(list.length, body.length),
    words(0),
  ];
  return Buffer.concat([body, list, ...end]);
}
