import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** How the project in `root` is usually tested. The line is always ours, never text from the folder. */
export function findTestCommand(root: string): string | undefined {
  const has = (name: string): boolean =>
    !!statSync(join(root, name), { throwIfNoEntry: false })?.isFile();
  const says = (name: string, pattern: RegExp): boolean =>
    has(name) && pattern.test(readFileSync(join(root, name), 'utf8'));
  try {
    // `npm init` writes a test script that only fails.
    if (says('package.json', /"scripts"[^]*"test"\s*:\s*"(?!echo \\"Error)/)) {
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
    // The doctor reports a folder that cannot be read.
    return undefined;
  }
}
