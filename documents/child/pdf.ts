// PDFium is Chrome's PDF engine. Its calls are described in its fpdfview.h and fpdf_text.h.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { init } from '@embedpdf/pdfium';
import { type Document, HAS_PASSWORD, Unreadable } from '../job.js';
import { Output } from './output.js';
import { inReadingOrder } from './pdf-direction.js';
import { type Glyph, paragraphsOf } from './pdf-layout.js';
import type { Pixels } from './picture.js';

const wasm = createRequire(import.meta.url).resolve('@embedpdf/pdfium/pdfium.wasm');
const pdf = await init({ wasmBinary: readFileSync(wasm) });
pdf.PDFiumExt_Init();
const { malloc, free } = pdf.pdfium.wasmExports;
/** Its views are replaced whenever the memory grows. Its own types need Emscripten's. */
const memory = pdf.pdfium as unknown as { HEAPU8: Uint8Array; HEAPF32: Float32Array };

const FPDF_ERR_PASSWORD = 4;
const FLATTEN_SUCCESS = 1;
const FPDF_REVERSE_BYTE_ORDER = 0x10;

export function readPdf(bytes: Buffer): Document {
  return withDocument(bytes, (document, count) => {
    const output = new Output();
    let hasText = false;
    let hasScans = false;
    for (let number = 1; number <= count; number += 1) {
      output.mark(`Page ${number} of ${count}`);
      withPage(document, number, (page) => {
        const paragraphs = paragraphsOf(inReadingOrder(glyphsOf(page)));
        const isScan = paragraphs.length === 0 && pdf.FPDFPage_CountObjects(page) > 0;
        output.add(isScan ? '[A picture or a scan, with no text]' : paragraphs.join('\n'));
        hasText ||= paragraphs.length > 0;
        hasScans ||= isScan;
      });
    }
    if (hasText || !hasScans) return output.finish(hasScans);
    throw new Unreadable(
      'is a scan: its pages are pictures, with no text. view_image shows a `page`, if the server has --binary.',
    );
  });
}

export function drawPage(bytes: Buffer, number: number, longSide: number): Pixels {
  return withDocument(bytes, (document, count) => {
    if (number > count) throw new Unreadable(`has no page ${number}. Its last is ${count}.`);
    return withPage(document, number, (page) => {
      const sides = [pdf.FPDF_GetPageWidthF(page), pdf.FPDF_GetPageHeightF(page)];
      const scale = longSide / Math.max(...sides);
      const [width = 1, height = 1] = sides.map((side) => Math.round(side * scale) || 1);
      const bitmap = pdf.FPDFBitmap_Create(width, height, 1);
      pdf.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xffffffff);
      pdf.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, FPDF_REVERSE_BYTE_ORDER);
      const start = pdf.FPDFBitmap_GetBuffer(bitmap);
      const data = memory.HEAPU8.slice(start, start + 4 * width * height);
      pdf.FPDFBitmap_Destroy(bitmap);
      return { data, width, height };
    });
  });
}

function withDocument<T>(bytes: Buffer, use: (document: number, pageCount: number) => T): T {
  const address = malloc(bytes.length);
  memory.HEAPU8.set(bytes, address);
  const document = pdf.FPDF_LoadMemDocument(address, bytes.length, '');
  try {
    if (document) return use(document, pdf.FPDF_GetPageCount(document));
    throw new Unreadable(
      pdf.FPDF_GetLastError() === FPDF_ERR_PASSWORD ? HAS_PASSWORD : 'is a damaged PDF.',
    );
  } finally {
    if (document) pdf.FPDF_CloseDocument(document);
    free(address);
  }
}

function withPage<T>(document: number, number: number, use: (page: number) => T): T {
  let page = pdf.FPDF_LoadPage(document, number - 1);
  if (!page) throw new Unreadable(`is damaged at page ${number}.`);
  // What was typed into a form is part of the page only once that is flattened and loaded again.
  if (pdf.FPDFPage_Flatten(page, 0) === FLATTEN_SUCCESS) {
    pdf.FPDF_ClosePage(page);
    page = pdf.FPDF_LoadPage(document, number - 1);
  }
  try {
    return use(page);
  } finally {
    pdf.FPDF_ClosePage(page);
  }
}

/** An `FS_RECTF`: left, top, right and bottom. */
const box = malloc(16);

function glyphsOf(page: number): Glyph[] {
  const text = pdf.FPDFText_LoadPage(page);
  const glyphs = Array.from({ length: pdf.FPDFText_CountChars(text) }, (_, index) => {
    pdf.FPDFText_GetLooseCharBox(text, index, box);
    const [left = 0, top = 0, right = 0, bottom = 0] = memory.HEAPF32.subarray(
      box / 4,
      box / 4 + 4,
    );
    const code = pdf.FPDFText_GetUnicode(text, index);
    return { text: code <= 0x10ffff ? String.fromCodePoint(code) : '', left, top, right, bottom };
  });
  pdf.FPDFText_ClosePage(text);
  return glyphs;
}
