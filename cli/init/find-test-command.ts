import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';

/** `npm init` writes a test script that only fails. */
const withTests = z.object({ scripts: z.object({ test: z.string().regex(/^(?!echo "Error)/) }) });

/** How the project in `root` is usually tested. The line is always ours, never text from the folder. */
export function findTestCommand(root: string): string | undefined {
  const has = (name: string): boolean =>
    !!statSync(join(root, name), { throwIfNoEntry: false })?.isFile();
  const read = (name: string): string => new TextDecoder().decode(readFileSync(join(root, name)));
  const says = (name: string, pattern: RegExp): boolean => has(name) && pattern.test(read(name));
  try {
    if (has('package.json') && withTests.safeParse(JSON.parse(read('package.json'))).success) {
      if (has('pnpm-lock.yaml')) return 'pnpm test';
      if (has('yarn.lock')) return 'yarn test';
      return has('bun.lock') ? 'bun run test' : 'npm test';
    }
    if (has('Cargo.toml')) return 'cargo test';
    if (has('go.mod')) return 'go test ./...';
    if (has('pytest.ini') || says('pyproject.toml', /\bpytest\b/)) {
      if (has('uv.lock')) return 'uv run pytest';
      return has('.venv/bin/pytest') ? '.venv/bin/pytest' : 'pytest';
    }
    return says('Makefile', /^test\s*:(?!=)/m) ? 'make test' : undefined;
  } catch {
    // A file that cannot be read or parsed suggests nothing.
    return undefined;
  }
}
