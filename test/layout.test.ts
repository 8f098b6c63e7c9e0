import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { MODELS } from '../machines/paths/models.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** A folder may import only from the rows below its own. */
const LAYERS = [
  ['cli'],
  ['mcp', 'console'],
  ['actors'],
  ['bridge', 'oauth'],
  ['sandbox'],
  ['copies'],
  ['history'],
  ['git'],
  ['machines', 'persistence', 'files', 'ingress'],
  ['leases', 'documents'],
  ['settings'],
  ['runtimes'],
  ['linux', 'wire'],
  ['contract'],
];

const layerOf = (folder: string) => LAYERS.findIndex((row) => row.includes(folder));

const sourcesIn = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => join(folder, name));

const imports = LAYERS.flat().flatMap((folder) =>
  sourcesIn(folder).flatMap((file) => importsOf(folder, file)),
);

function importsOf(folder: string, file: string) {
  const source = readFileSync(join(ROOT, file), 'utf8');
  return [...source.matchAll(/(?:from |import\(|^import )'([^']+)'/gm)].map(
    ([, specifier = '']) => {
      const isLocal = specifier.startsWith('.');
      const target = isLocal ? relative(ROOT, join(ROOT, dirname(file), specifier)) : specifier;
      return { file, folder, specifier, isLocal, target: isLocal ? target.split('/')[0]! : target };
    },
  );
}

const crossings = imports.filter(({ folder, isLocal, target }) => isLocal && target !== folder);

test('imports between folders only go down the layers', () => {
  expect(crossings).not.toEqual([]);
  expect(crossings.filter(({ folder, target }) => layerOf(target) <= layerOf(folder))).toEqual([]);
});

test('no files import each other in a circle, even for a type or on demand', () => {
  const withoutEnding = (path: string) => path.replace(/\.\w+$/, '');
  let edges = imports
    .filter(({ isLocal }) => isLocal)
    .map(({ file, specifier }) => [file, join(dirname(file), specifier)].map(withoutEnding));
  for (let count = 0; count !== edges.length; ) {
    count = edges.length;
    const [importers, imported] = [0, 1].map((end) => new Set(edges.map((edge) => edge[end])));
    edges = edges.filter(([from, to]) => imported!.has(from) && importers!.has(to));
  }
  expect(edges).toEqual([]);
});

test('the front doors know the Bridge only as an interface', () => {
  const fromFrontDoors = crossings.filter(({ folder }) => ['mcp', 'console'].includes(folder));
  const hidden = ['actors', 'bridge', 'oauth', 'persistence'];
  expect(fromFrontDoors.filter(({ target }) => hidden.includes(target))).toEqual([]);
});

test('the machines import nothing that could do I/O', () => {
  const allowed = ['machines', 'contract', 'xstate', 'xstate/graph'];
  const fromMachines = imports.filter(({ folder }) => folder === 'machines');
  expect(fromMachines.filter(({ target }) => !allowed.includes(target))).toEqual([]);
});

test('every machine has a model, from which its chart and its test paths come', () => {
  const machines = LAYERS.flat()
    .flatMap(sourcesIn)
    .filter((file) => readFileSync(join(ROOT, file), 'utf8').includes('createMachine('))
    .map((file) => basename(file, '-machine.ts'));
  // A probe runs on the chart of a discovery.
  expect([...machines, 'probe'].sort()).toEqual(Object.keys(MODELS).sort());
});

test('only linux/ knows how an open file is reached by path', () => {
  const systemDetail =
    /proc\\?\/self\\?\/fd|descriptorPath|O_PATH|linux\/(descriptors|open-beneath)/;
  const folders = LAYERS.flat().filter((folder) =>
    sourcesIn(folder).some((file) => systemDetail.test(readFileSync(join(ROOT, file), 'utf8'))),
  );
  expect(folders).toEqual(['linux']);
});
