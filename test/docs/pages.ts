import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

/** Every page of the manual, by its path from the root. */
export const PAGES = ['', 'docs', 'bench'].flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);

const CODE_BLOCK = /^ *```(\w*)\n(.*?)^ *```$/gms;

export const codeBlocksOf = (text: string) =>
  [...text.matchAll(CODE_BLOCK)].map(([, language = '', code = '']) => ({ language, code }));

export const proseOf = (text: string) => text.replaceAll(CODE_BLOCK, '');
