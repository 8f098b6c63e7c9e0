import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { commitFiles } from './fixtures.js';
import type { Stage } from './stage.js';

/** A repository with this many small files, all different and all committed. */
export function newRepository(stage: Stage, files: number, perFolder = 100) {
  const folder = stage.fixtures.emptyFolder();
  const pathOf = (index: number) => `src/${Math.floor(index / perFolder)}/${index}.txt`;
  const entries = Array.from({ length: files }, (_, index) => [
    pathOf(index),
    `line of file ${index}\n`.repeat(50),
  ]);
  return { folder, git: commitFiles(folder, Object.fromEntries(entries)) };
}

export const countFiles = (folder: string) =>
  readdirSync(join(folder, 'src'), { recursive: true }).filter((path) =>
    String(path).endsWith('.txt'),
  ).length;
