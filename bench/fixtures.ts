import { appendFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gitIn } from '../test/support/git.js';
import { writeFiles } from '../test/support/scratch.js';

export type Fixtures = ReturnType<typeof createFixtures>;

/** Every tree has this many files named `*.rare.md`, and only they hold `RARE_WORD`. */
const RARE_FILES = 20;
export const RARE_WORD = 'xylophone';

export const SMALL_TEXT = 'A line of a small text file, fifty bytes long ...\n'.repeat(80);

const LOG_LINES_PER_MB = 10_000;
/** Numbered from 1, and 100 bytes long. */
const logLine = (number: number) => `${`request ${number} served `.padEnd(99, '.')}\n`;

export const DEEP_FILES = 25_000;
export const deepPathOf = (index: number) =>
  `packages/p${Math.floor(index / 180)}/test/fixtures/g${Math.floor(index / 30)}/c${Math.floor(index / 2.5)}/${index}.js`;

/** Makes `folder` a repository whose one commit has `files`. */
export function commitFiles(folder: string, files: Record<string, string>) {
  writeFiles(folder, files);
  const git = gitIn(folder);
  git('init', '-q');
  git('add', '-A');
  git('-c', 'gc.auto=0', 'commit', '-qm', 'Start');
  return git;
}

/** Folders in `root`. The large ones are made at first use, and shared among the rows. */
export function createFixtures(root: string) {
  function once(name: string, fill: (folder: string) => void) {
    const folder = join(root, name);
    if (existsSync(folder)) return folder;
    mkdirSync(folder);
    fill(folder);
    return folder;
  }

  return {
    emptyFolder: () => mkdtempSync(join(root, 'empty-')),

    /** It holds `small.txt`. */
    small: () => once('small', (folder) => writeFileSync(join(folder, 'small.txt'), SMALL_TEXT)),

    /** Source files of about 2 KB, twenty to a folder, three levels down. */
    tree(count: number) {
      const isRare = (number: number) => number % (count / RARE_FILES) === 7;
      const pathOf = (number: number) =>
        `package-${Math.floor(number / 400)}/src/part-${Math.floor(number / 20)}/file-${number}${isRare(number) ? '.rare.md' : '.ts'}`;
      const numbers = Array.from({ length: count }, (_, number) => number);
      const folder = once(`tree-${count}`, (tree) => {
        for (const number of numbers) {
          const file = join(tree, pathOf(number));
          const text = `export const value${number} = compute(${number}, options);\n`.repeat(40);
          if (number % 20 === 0) mkdirSync(dirname(file), { recursive: true });
          writeFileSync(file, isRare(number) ? `${text}// ${RARE_WORD}\n` : text);
        }
      });
      return { folder, rarePaths: numbers.filter(isRare).map(pathOf).sort() };
    },

    /** A repository of the shape of Babel's: small files, two or three to a folder, six levels down. */
    deep() {
      const folder = once('deep', (tree) => {
        const entries = Array.from({ length: DEEP_FILES }, (_, index) => [
          deepPathOf(index),
          `export const v${index} = compute(${index});\n`.repeat(1 + (index % 30)),
        ]);
        const files = { ...Object.fromEntries(entries), '.gitignore': 'node_modules\n*.log\n' };
        commitFiles(tree, files)('gc', '--quiet');
      });
      return { folder, git: gitIn(folder), pathOf: deepPathOf };
    },

    /** A repository of somebody's own files, and of `added`. */
    own(from: string, added: Record<string, string>) {
      const folder = once('own', (tree) => {
        cpSync(from, tree, { recursive: true, filter: (path) => basename(path) !== '.git' });
        commitFiles(tree, added)('gc', '--quiet');
      });
      return { folder, git: gitIn(folder) };
    },

    /** The folder holds `server.log`. */
    log(megabytes: number) {
      const lines = megabytes * LOG_LINES_PER_MB;
      const folder = once(`log-${megabytes}`, (logs) => {
        for (let first = 1; first <= lines; first += LOG_LINES_PER_MB) {
          appendFileSync(join(logs, 'server.log'), logLines(first, LOG_LINES_PER_MB));
        }
      });
      return { folder, lines };
    },
  };
}

export const logLines = (first: number, count: number) =>
  Array.from({ length: count }, (_, index) => logLine(first + index)).join('');
