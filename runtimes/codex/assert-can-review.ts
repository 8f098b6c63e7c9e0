import { reviewRefusedError } from '../provider.js';
import { CODEX } from './definition.js';

/** The oldest release on which a review's confinement has been tried. */
const OLDEST_VERSION = '0.177.0';

export function assertCanReview(version: string): void {
  if (version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) < 0) {
    throw reviewRefusedError(CODEX, `that takes ${OLDEST_VERSION} or later. Update Codex.`);
  }
}
