import { expect, test } from 'vitest';
import { CHECK_PROGRAM, describeStartError } from '../../runtimes/start-error.js';

test('a full disk is not blamed on the program, and a missing file is', () => {
  expect(describeStartError({ startError: 'ENOSPC', stderr: '' }, CHECK_PROGRAM)).toMatch(
    /\(ENOSPC\)\. A disk .* is full/,
  );
  expect(describeStartError({ startError: 'ENOENT', stderr: '' }, CHECK_PROGRAM)).toContain(
    'its program is installed',
  );
});
