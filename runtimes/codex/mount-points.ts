import { existsSync } from 'node:fs';
import { join } from 'node:path';

const PROTECTED_NAMES = ['.git', '.codex', '.agents', '.aws'];

/**
 * While a command runs, Codex's sandbox keeps an empty folder at each protected name that `cwd`
 * lacks, and a command that is cut short can leave them there.
 */
export const mountPointsIn = (cwd: string): string[] =>
  PROTECTED_NAMES.map((name) => join(cwd, name)).filter((path) => !existsSync(path));
