import { randomBytes } from 'node:crypto';

/** For a task, a request, a discovery or probe, and an undo, in that order. */
export const createId = (prefix: 'agt' | 'req' | 'dsc' | 'und'): string =>
  `${prefix}_${randomBytes(12).toString('hex')}`;
