import { createRequire } from 'node:module';
import type Ignore from 'ignore';

// With `import` in place of `require`, this package leaves a Node 20 server about 8 MB larger.
const ignore = createRequire(import.meta.url)('ignore') as typeof Ignore;

/** Whether gitignore lines would match a relative path. A directory's path ends with `/`. */
export function compileGlobs(globs: readonly string[]): (path: string) => boolean {
  // A glob is never a comment, and accents match however they are composed.
  const rules = newMatcher().add(globs.map((glob) => glob.normalize().replace(/^#/, '\\#')));
  let matcher = rules;
  let uses = 0;
  return (path) => {
    // A matcher remembers every path that it has seen, so none is kept for long.
    if (uses++ % USES_PER_MATCHER === 0) matcher = newMatcher().add(rules);
    return matcher.ignores(path.normalize());
  };
}

const USES_PER_MATCHER = 512;

const newMatcher = (): Ignore.Ignore => ignore({ ignoreCase: false });
