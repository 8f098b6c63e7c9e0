// `npm run build`. It checks no types; `npm run typecheck` does.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { writePageAssets } from '../../console/build/write-page-assets.js';
import manifest from '../../package.json' with { type: 'json' };
import { collectLicenses } from './licenses.js';
import { englishOnly } from './plugins.js';
import { copyVendorSdks, VENDOR_SDKS } from './vendor-sdks.js';

const NODE = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  outbase: '.',
  outdir: 'dist',
  metafile: true,
  // What users install stays outside the bundle. A development dependency goes into it.
  external: [
    ...Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }),
    ...VENDOR_SDKS,
  ],
} as const;

const results = await Promise.all([
  // Each `import()` starts a chunk of its own, so what loads late in the source does so here too.
  build({
    ...NODE,
    // The last is an entry so that a test can give the built server a network of its own.
    entryPoints: ['cli/main.ts', 'documents/child/main.ts', 'ingress/network.ts'],
    splitting: true,
    // Node keeps the text of each module in memory.
    minify: true,
    sourcemap: 'linked',
    sourcesContent: false,
    plugins: [englishOnly],
    chunkNames: 'chunks/[name]-[hash]',
    // CommonJS packages call `require` for Node's own modules.
    banner: {
      js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);',
    },
  }),
  build({ ...NODE, entryPoints: ['linux/guard/main.ts', 'copies/fill/writer-thread.ts'] }),
  build({
    entryPoints: ['./console/page/main'],
    outfile: 'dist/console/page/main.js',
    bundle: true,
    format: 'esm',
    metafile: true,
  }),
  build({
    entryPoints: ['./console/page/card/main'],
    outfile: 'dist/build/card.js',
    bundle: true,
    format: 'esm',
    minify: true,
    plugins: [englishOnly],
    metafile: true,
  }),
]);

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', collectLicenses(inputs));
copyVendorSdks();
await writePageAssets();
// Tells the tests which sources went into which chunk.
writeFileSync('dist/build/chunks.json', JSON.stringify(results[0].metafile.outputs));

// Node never removes what it compiled from an earlier build.
rmSync('dist/cache', { recursive: true, force: true });
// Emptying dist/ first would break a server that runs from it, even if nothing has changed.
const outputs = new Set(results.flatMap(({ metafile }) => Object.keys(metafile.outputs)));
for (const name of readdirSync('dist', { recursive: true, encoding: 'utf8' })) {
  const file = join('dist', name);
  if (/^(?!node_modules\/).*\.js(?:\.map)?$/.test(name) && !outputs.has(file)) rmSync(file);
}
