// A repository's own data is kept like any folder. These are the few paths with rules of their own.

const REPOSITORY = /^(?:.*?\/)??\.(?:git|hg|svn)(?=\/|$)/is;
const GIT_FOLDER = String.raw`(?:^|/)\.git/(?:(?:modules|worktrees)/.+/)?`;
const OBJECTS = new RegExp(`${GIT_FOLDER}(?:lfs/)?objects(?:/|$)`, 's');
const INDEX = new RegExp(`${GIT_FOLDER}index$`, 's');

/** The `.git`, `.hg` or `.svn` that a path is, or lies in. */
export const repositoryOf = (path: string): string | undefined => REPOSITORY.exec(path)?.[0];

export const isInRepository = (path: string): boolean => REPOSITORY.test(path);

/** Git adds and removes these files, but never writes in one. */
export const isGitObject = (path: string): boolean => OBJECTS.test(path);

export const isGitIndex = (path: string): boolean => INDEX.test(path);
