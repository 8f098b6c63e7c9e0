import { expect, test } from 'vitest';
import { ERROR_CODES } from '../../contract/errors.js';
import { ALL_SETTINGS } from '../../settings/all-settings.js';
import { unknownVariableNotices } from '../../settings/variables.js';
import { PAGES, read } from './pages.js';

// The changelog names what is gone.
const manual = PAGES.filter((page) => page !== 'CHANGELOG.md')
  .map(read)
  .join('\n');

const namesLike = (pattern: RegExp) => [...new Set(manual.match(pattern))];

test('every variable that the manual names is one that ServerFS reads', () => {
  const names = namesLike(/\b(?:SERVERFS|WORKDIR_(?:\d\d|XX))_\w*[A-Z]\b/g)
    .map((name) => name.replace('_XX_', '_01_'))
    // CONTRIBUTING.md makes these two up.
    .filter((name) => !['SERVERFS_PAUSE_SECONDS', 'SERVERFS_ACME_BIN'].includes(name));
  expect(names).not.toEqual([]);
  const env = Object.fromEntries(names.map((name) => [name, '1']));
  expect(unknownVariableNotices(env, ALL_SETTINGS)).toEqual([]);
});

test('every error code that it names exists', () => {
  const families = new Set(ERROR_CODES.map((code) => code.split('_')[0]));
  const known = new Set<unknown>([...ERROR_CODES, ...ALL_SETTINGS.map(({ name }) => name)]);
  const codes = namesLike(/(?<=`)[A-Z]+(?:_[A-Z\d]+)+(?=`)/g).filter(
    (name) => families.has(name.split('_')[0]) && !name.startsWith('WORKDIR_XX'),
  );
  expect(codes).not.toEqual([]);
  expect(codes.filter((code) => !known.has(code))).toEqual([]);
});
