import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../../test/support/scratch.js';

const FILES_PER_FOLDER = 25;
const SHOWN_BYTES = 100;

/** Every kind of change that undo takes back and that apply brings. */
export const CHANGES = [
  'for file in edited/*; do echo more >> $file; done',
  'chmod 755 edited/1*',
  'cp -r edited added',
  'rm -r deleted',
  'ln -sf edited/2 link',
  'echo last >> notes',
  'touch a-first',
].join(' && ');

export function writeProject(workdir: string) {
  const paths = ['edited', 'deleted'].flatMap((folder) =>
    Array.from({ length: FILES_PER_FOLDER }, (_, index) => `${folder}/${index}`),
  );
  writeFiles(workdir, Object.fromEntries(paths.map((path) => [path, `${path}\n`.repeat(2000)])));
  writeFiles(workdir, { notes: 'first\nsecond\nthird\n' });
  symlinkSync('edited/1', join(workdir, 'link'));
}

export type Tree = Record<string, string>;

/** The kind, mode and content of every path below `root`. A long content is given as its hash. */
export function readTree(root: string): Tree {
  const describe = (at: string) => {
    const stats = lstatSync(at);
    if (stats.isDirectory()) return `folder ${stats.mode}`;
    if (stats.isSymbolicLink()) return `link ${readlinkSync(at)}`;
    const text = readFileSync(at, 'latin1');
    const hash = () => createHash('sha256').update(text).digest('hex');
    return `file ${stats.mode} ${text.length > SHOWN_BYTES ? hash() : text}`;
  };
  const paths = readdirSync(root, { recursive: true, encoding: 'utf8' });
  return Object.fromEntries(paths.map((path) => [path, describe(join(root, path))]));
}
