import ignore from 'ignore';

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

const newMatcher = (): ignore.Ignore => ignore({ ignoreCase: false });
