import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { encodingNamed } from '../../../files/text/encoding-named.js';

// The library's copy of the standard's table of labels, which it does not export.
const library = dirname(createRequire(import.meta.url).resolve('@exodus/bytes/encoding.js'));
const { default: table } = await import(join(library, 'fallback/encoding.labels.js'));
const UNSUPPORTED = ['replacement', 'iso-2022-jp'];
const names = Object.keys(table).filter((name) => !UNSUPPORTED.includes(name));

const unlessReplaced = (text: string) => (text.includes('\uFFFD') ? undefined : text);

test('every label of the standard names its encoding, or is refused', async () => {
  expect(names).toHaveLength(38);
  for (const name of Object.keys(table)) {
    for (const label of [name, ...table[name]]) {
      const named = encodingNamed(` ${label.toUpperCase()} `);
      if (UNSUPPORTED.includes(name)) await expect(named).rejects.toThrow('is not supported');
      else expect([label, (await named).name]).toEqual([label, name]);
    }
  }
});

test('in every encoding, a byte reads as in a search', async () => {
  const high = Array.from({ length: 128 }, (_, n) => 0x80 + n);
  const samples = [...high.map((byte) => [byte]), ...high.map((byte) => [byte, 0xb0])];
  const input = Buffer.from([0x0a, ...samples.flatMap((bytes) => [...bytes, 0x0a])]);
  for (const name of names.filter((known) => !known.startsWith('utf-'))) {
    const { stdout } = execaSync(rgPath, ['--no-config', '-a', '-E', name, ''], { input });
    const lines = stdout.split('\n').slice(1);
    const searched = lines.map(unlessReplaced);
    const { decode } = await encodingNamed(name);
    expect([name, samples.map((bytes) => decode(Buffer.from(bytes)))]).toEqual([name, searched]);
  }
});

test.each([
  ['big5-hkscs', '8840'],
  ['euc-jp', '8fb0a1'],
  ['gb18030', '81308130a6d9'],
  ['windows-1252', '8193'],
])('%s writes back the rare bytes %s', async (label, hex) => {
  const bytes = Buffer.from(hex, 'hex');
  const { decode, encode } = await encodingNamed(label);
  expect(encode(decode(bytes)!)).toEqual(bytes);
});
