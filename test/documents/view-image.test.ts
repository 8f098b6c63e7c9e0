import { randomBytes } from 'node:crypto';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { serveWorkdir } from '../support/served-workdir.js';
import { DRAWN_PAGE, pdf, sample, textPage } from './make.js';

const red = (width: number, height: number) =>
  sharp({ create: { width, height, channels: 3, background: 'red' } });

async function view(bytes: string | Buffer, page?: number) {
  const w = await serveWorkdir({ a: bytes }, { maxBinaryTransferBytes: 1 });
  const { content } = await w.raw('view_image', { path: 'a', page });
  expect(content.map(({ type }) => type)).toEqual(['image', 'text']);
  const { data } = content[0] as { data: string };
  const image = sharp(Buffer.from(data, 'base64'));
  const { width, height, format } = await image.metadata();
  const { r, b } = (await image.stats()).dominant;
  return { width, height, format, isRed: r > 200 && b < 50, length: data.length };
}

test('a photo that was taken on its side comes upright and scaled', async () => {
  const photo = await red(4000, 3000).withMetadata({ orientation: 6 }).jpeg().toBuffer();
  expect(await view(photo)).toMatchObject({ width: 1176, height: 1568, isRed: true });
});

test("an iPhone's photo, a small drawing and a page of a PDF can be seen", async () => {
  expect(await view(sample('red.heic'))).toMatchObject({ width: 128, format: 'jpeg', isRed: true });
  expect(await view(await red(9, 9).png().toBuffer())).toMatchObject({ width: 9, format: 'png' });
  const pages = pdf([textPage('a'), DRAWN_PAGE]);
  expect(await view(pages, 2)).toMatchObject({ height: 1568, isRed: true });
});

test('a picture that does not compress still fits in a megabyte', async () => {
  const raw = { width: 1568, height: 1568, channels: 3 } as const;
  const noise = await sharp(randomBytes(3 * 1568 ** 2), { raw })
    .png()
    .toBuffer();
  expect((await view(noise)).length).toBeLessThan(1e6);
});

test('what is no picture, or may not be transferred, is refused', async () => {
  const w = await serveWorkdir({ a: 'text', b: pdf([DRAWN_PAGE]) });
  expect((await w.fail('view_image', { path: 'a' })).text).toContain('is not a JPEG');
  expect((await w.fail('view_image', { path: 'b', page: 2 })).text).toContain('has no page 2');
  const toolGroups = new Set(['binary', 'extraFiles'] as const);
  const closed = await serveWorkdir({ a: '' }, { binaryTransfer: false, server: { toolGroups } });
  expect(await closed.code('view_image', { path: 'a' })).toBe('BINARY_TRANSFER_DISABLED');
});
