import { expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { runClient } from './run-client.js';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

const lines = (count: number, width: number) =>
  Array.from({ length: count }, (_, index) => `${String(index).padEnd(width, ' word')}\n`).join('');

const resultIn = (text: string) => JSON.parse(/^\{.*\}$/m.exec(text)![0]);

test.for([
  ['codex', 'stdio'],
  ['codex', 'http'],
  ['claude', 'stdio'],
  ['claude', 'http'],
] as const)('what %s, as a client over %s, shows its model', async ([client, transport]) => {
  const root = scratch({
    'a.txt': 'héllo "you"\n',
    'pixel.png': Buffer.from(PIXEL, 'base64'),
    'pixel.dat': Buffer.from(PIXEL, 'base64'),
    'long.txt': lines(2000, 80),
    'wide.txt': lines(500, 1000),
  });
  const at = (path: string, more = {}) => ({ workdir: 'w', path, ...more });
  const [text, image, misnamedImage, error, long, wide] = await runClient(
    client,
    transport,
    [`w=${root}`, '--binary'],
    [
      ['read_text_file', at('a.txt', { colour: 'red' })],
      ['download_binary_file', at('pixel.png')],
      ['download_binary_file', at('pixel.dat')],
      ['read_text_file', at('missing.txt')],
      ['read_text_file', at('long.txt', { max_lines: 500 })],
      ['read_text_file', at('wide.txt', { max_lines: 500 })],
    ],
  );

  expect(resultIn(text!.text)).toMatchObject({
    content: 'héllo "you"\n',
    ignored_arguments: [{ name: 'colour' }],
  });
  expect(text!.text.split('héllo')).toHaveLength(2);

  for (const seen of [image!, misnamedImage!]) {
    expect(seen.images).toEqual([PIXEL]);
    expect(resultIn(seen.text)).toMatchObject({ size: 70, revision: expect.any(String) });
    expect(seen.text).not.toContain(PIXEL);
  }

  expect(error!.text).toContain('PATH_NOT_FOUND: w:missing.txt does not exist.');

  expect(resultIn(long!.text)).toMatchObject({
    content: lines(500, 80),
    has_more: true,
    next_start_line: 501,
  });
  expect(resultIn(wide!.text)).toMatchObject({ content: lines(43, 1000), next_start_line: 44 });
});
