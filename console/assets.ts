import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { lookup } from 'mrmime';
import type { Reply } from './reply.js';

/** The built page, by file name. It is read once, so no request ever names a path on disk. */
export function readAssets(): ReadonlyMap<string, Reply> {
  const folder = dirname(createRequire(import.meta.url).resolve('#page'));
  return new Map(
    readdirSync(folder).map((name) => [
      name === 'index.html' ? '' : name,
      {
        status: 200,
        type: lookup(name) ?? 'text/plain',
        body: readFileSync(join(folder, name)),
      },
    ]),
  );
}
