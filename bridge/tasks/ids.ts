import { randomBytes } from 'node:crypto';

/** For a task, a request, a discovery, an undo and a probe, in that order. */
export const createId = (prefix: 'agt' | 'req' | 'dsc' | 'und' | 'prb'): string =>
  `${prefix}_${randomBytes(12).toString('hex')}`;
