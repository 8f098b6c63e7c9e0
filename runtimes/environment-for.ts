import type { Environment } from '../contract/environment.js';
import type { Profile } from '../contract/runtimes.js';

/**
 * Providers run `git status` for themselves, outside any sandbox, and that runs whichever filter
 * the repository's config names. With this count, git stops before it does anything.
 */
export const environmentFor = (profile: Profile | undefined, env: Environment): Environment =>
  profile === 'review' ? { ...env, GIT_CONFIG_COUNT: 'off for a review' } : env;

/** Makes git work again for the commands that run inside a review's sandbox. */
export const WITH_GIT = { GIT_CONFIG_COUNT: '0' };
