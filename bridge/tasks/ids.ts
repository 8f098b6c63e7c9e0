import { randomBytes } from 'node:crypto';

/** `agt` is a task, `req` a request and `dsc` a discovery. */
export const createId = (prefix: 'agt' | 'req' | 'dsc'): string =>
  `${prefix}_${randomBytes(12).toString('hex')}`;
