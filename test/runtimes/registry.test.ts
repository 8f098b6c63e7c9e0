import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runtimeName } from '../../contract/runtimes.js';
import type { RuntimeDefinition } from '../../runtimes/definition.js';
import { ALWAYS_LISTED, RUNTIME_NAMES } from '../../runtimes/registry.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');

const sources = (JSON.parse(read('tsconfig.json')).include as string[]).flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(?:ts|html)$/.test(name))
    .map((name) => join(folder, name)),
);

const folders = readdirSync(join(ROOT, 'runtimes'))
  .map((name) => `runtimes/${name}/`)
  .filter((folder) => existsSync(join(ROOT, folder, 'definition.ts')));

const defined: { folder: string; name: string }[] = [];
for (const folder of folders) {
  const { definitions } = await import(join(ROOT, folder, 'definition.ts'));
  defined.push(...definitions.map(({ name }: RuntimeDefinition) => ({ folder, name })));
}

/** A comment may give a provider's behaviour as its reason. */
const codeOf = (file: string) => read(file).replace(/^\s*(?:\/\/|\/\*|\*).*$/gm, '');

test('the registry lists each defined runtime once, under a name that the RPC accepts', () => {
  expect(RUNTIME_NAMES.toSorted()).toEqual([...new Set(defined.map(({ name }) => name))].sort());
  expect(RUNTIME_NAMES.filter((name) => !runtimeName.safeParse(name).success)).toEqual([]);
});

test('a server that names no other runtime lists those of the first release', () => {
  expect(ALWAYS_LISTED.map(({ name }) => name)).toEqual(['codex', 'claude', 'qoder']);
});

test.each(defined)('only $folder and the registry name $name', ({ folder, name }) => {
  const naming = sources.filter((file) => codeOf(file).toLowerCase().includes(name));
  expect(naming).toContain(`${folder}definition.ts`);
  const others = naming.filter((file) => !file.startsWith(folder));
  expect(others.filter((file) => file !== 'runtimes/registry.ts')).toEqual([]);
});
