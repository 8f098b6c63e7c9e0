import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gitIn } from '../test/support/git.js';
import { writeFiles } from '../test/support/scratch.js';
import type { Stage } from './stage.js';

/** A repository with this many small files, all different and all committed. */
export function newRepository(stage: Stage, files: number, perFolder = 100) {
  const folder = stage.fixtures.emptyFolder();
  const pathOf = (index: number) => `src/${Math.floor(index / perFolder)}/${index}.txt`;
  const entries = Array.from({ length: files }, (_, index) => [
    pathOf(index),
    `line of file ${index}\n`.repeat(50),
  ]);
  writeFiles(folder, Object.fromEntries(entries));
  const git = gitIn(folder);
  git('init', '-q');
  git('add', '-A');
  git('-c', 'gc.auto=0', 'commit', '-qm', 'Start');
  return { folder, git };
}

export const countFiles = (folder: string) =>
  readdirSync(join(folder, 'src'), { recursive: true }).filter((path) =>
    String(path).endsWith('.txt'),
  ).length;

/** Of the shape of Babel's repository: small files, two or three to a folder, six levels down. */
export function deepRepository(stage: Stage, files: number) {
  const folder = stage.fixtures.emptyFolder();
  const pathOf = (index: number) =>
    `packages/p${Math.floor(index / 180)}/test/fixtures/g${Math.floor(index / 30)}/c${Math.floor(index / 2.5)}/${index}.js`;
  const entries = Array.from({ length: files }, (_, index) => [
    pathOf(index),
    `export const v${index} = compute(${index});\n`.repeat(1 + (index % 30)),
  ]);
  writeFiles(folder, { ...Object.fromEntries(entries), '.gitignore': 'node_modules\n*.log\n' });
  const git = gitIn(folder);
  git('init', '-q');
  git('add', '-A');
  git('-c', 'gc.auto=0', 'commit', '-qm', 'Start');
  git('gc', '--quiet');
  return { folder, git, pathOf };
}
