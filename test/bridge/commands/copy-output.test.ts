import { Readable } from 'node:stream';
import xterm from '@xterm/headless';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyOutput } from '../../../bridge/commands/copy-output.js';

const ROOT = '/home/ada/shop';

/** What is shown after each chunk, and in the end. */
async function copy(chunks: (string | Buffer)[], maxBytes = 2 ** 23) {
  let kept = '';
  const views: string[] = [];
  const output = Readable.from(chunks.map((chunk) => Buffer.from(chunk)));
  await copyOutput(output, {
    mask: (text) => text.replaceAll(ROOT, '<workdir>'),
    maxBytes,
    append: async (text, unsettled) => void views.push((kept += text) + unsettled),
  });
  return { views, final: kept };
}

const byteByByte = (text: string) => [...Buffer.from(text)].map((byte) => Buffer.of(byte));

test.each([
  ['redraws', `FAIL a\n${'\r 50% [==  ]'.repeat(400)}\r\x1b[K1 failed\n`, 'FAIL a\n1 failed\n'],
  ['a title', '\x1b]0;my title\x07a\x1b]2;other\x1b\\b', 'ab'],
  ['a link', '\x1b]8;;https://x.test\x1b\\text\x1b]8;;\x1b\\', 'text'],
  ['a title with no end', '\x1b]0;lost\nkept', '\nkept'],
  ['colours', '\x1b[1;38:5:9ma\x1b(B\x1b[m\x1b[Kb', 'ab'],
  ['controls', 'a\0\x07\x7f\u0085b\tc\r\nd\r', 'ab\tc\nd'],
  ['a spinner', 'wait |\b/\b-\bok', 'wait ok'],
  ['wide characters', '下载中 1%\rloaded', 'loaded 1%'],
  ['frames', '\x1b[?25la 1\nb 1\n\x1b[2Aa 2\nb 2\n\x1b[2A\x1b[Jdone\n', 'done\n'],
  ['a saved cursor', 'at \x1b710%\x1b820%', 'at 20%'],
  ['a cleared screen', 'error\x1b[H\x1b[2J\x1b[3Jnext\x1bc\x1b[Alast', 'error\nnext\nlast'],
  ['a long line', `${'x'.repeat(2000)}\rok\r\n`, `${'x'.repeat(2000)}\nok\n`],
])('output with %s is as a terminal shows it, however it is split', async (_, output, shown) => {
  expect((await copy([output])).final).toBe(shown);
  expect((await copy(byteByByte(output))).final).toBe(shown);
});

test('random drawing gives the lines that xterm.js shows', async () => {
  const moves = ['A', '2A', 'C', '3D', '4G', 'F', 'K', '1K', '2K', 'J', '31m'];
  const pieces = ['a', 'bcd', 'é', 'long text', '\n', '\r', '\r\n', '\b', '\x1b]0;t\x07'];
  const piece = fc.constantFrom(...pieces, ...pieces, ...moves.map((move) => `\x1b[${move}`));
  const tidy = (text: string) => text.replace(/ +$/gm, '').trimEnd();
  const agrees = fc.asyncProperty(fc.array(piece, { maxLength: 30, size: 'max' }), async (some) => {
    const output = `\x1b[?25l${some.join('')}`;
    const options = { cols: 300, rows: 40, convertEol: true, allowProposedApi: true };
    const terminal = new xterm.Terminal(options);
    await new Promise<void>((resolve) => terminal.write(output, resolve));
    const rows = Array.from({ length: 40 }, (_, row) =>
      terminal.buffer.active.getLine(row)?.translateToString(),
    );
    terminal.dispose();
    expect(tidy((await copy(byteByByte(output))).final)).toBe(tidy(rows.join('\n')));
  });
  await fc.assert(agrees, { seed: 7, numRuns: 200 });
});

test('a redraw of lines that are already stored follows them', async () => {
  const { final } = await copy(['a 1\nb 1\n', '\x1b[2Aa 2\nb 2\n', '\x1b[2Aa 3\nb 3\n']);
  expect(final).toBe('a 1\nb 1\na 3\nb 3\n');
});

test('an unfinished line is shown at once, also past the limit', async () => {
  expect((await copy(['a\ntest b ... '])).views[0]).toBe('a\ntest b ... ');
  const { views } = await copy(['a\n', 'b\n'.repeat(50_000), 'test c ... '], 10);
  expect(views[2]).toMatch(/^a\n\n\[ServerFS left out 34464 bytes here]\n[b\n]+test c \.\.\. $/);
});

test('a path is masked however a chunk or a colour splits it, also in a very long line', async () => {
  for (let at = 1; at < ROOT.length; at++) {
    for (const before of ['in ', '😀'.repeat(9000)]) {
      const { final } = await copy([before + ROOT.slice(0, at), `\x1b[1m${ROOT.slice(at)}\n`]);
      expect(final).toBe(`${before}<workdir>\n`);
    }
  }
});
