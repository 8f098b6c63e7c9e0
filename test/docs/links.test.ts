import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { PAGES, proseOf, ROOT, read } from './pages.js';

/** As GitHub names them. */
const anchorsOf = (page: string) =>
  [...proseOf(read(page)).matchAll(/^#+ (.*)/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

/** Each target is a path from the root, with its anchor if it has one. */
const links = PAGES.flatMap((from) =>
  [...proseOf(read(from)).matchAll(/\]\((?!https?:)([^)#]*)(#[^)]*)?\)/g)].map(
    ([, path, anchor = '']) => ({ from, to: (path ? join(dirname(from), path) : from) + anchor }),
  ),
);

function isBroken({ to }: { to: string }) {
  const [path = '', anchor] = to.split('#');
  return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor));
}

test('every link between pages leads to a file and a heading that exist', () => {
  expect(links).not.toEqual([]);
  expect(links.filter(isBroken)).toEqual([]);
});

test('so does every page that a message, a comment or a sample file names', () => {
  const { stdout } = execaSync(
    'grep',
    [
      '-rIoE',
      String.raw`(docs|bench)/[A-Za-z-]+\.md(#[a-z0-9_-]+)?`,
      '--exclude=*.md',
      ...['.git', 'node_modules', 'dist', 'test'].map((name) => `--exclude-dir=${name}`),
    ],
    { cwd: ROOT, lines: true },
  );
  const named = stdout.map((line) => line.split(':')).map(([from, to = '']) => ({ from, to }));
  expect(named.filter(isBroken)).toEqual([]);
});

test.each(['README.md', 'README.zh-CN.md'])('%s links to every page of docs/', (readme) => {
  const linked = links.filter(({ from }) => from === readme).map(({ to }) => to.split('#')[0]);
  expect(PAGES.filter((page) => page.startsWith('docs/') && !linked.includes(page))).toEqual([]);
});
