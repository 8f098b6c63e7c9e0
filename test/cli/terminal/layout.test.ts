import { expect, test } from 'vitest';
import { fields, table } from '../../../cli/terminal/layout.js';

test('columns line up by their width on screen', () => {
  const rows = [
    ['WORKDIR', 'TITLE'],
    ['漢字', 'a\nb'],
  ];
  expect(table(rows)).toBe('WORKDIR  TITLE\n漢字     a\\u000ab');
});

test('a value cannot forge a field', () => {
  const shown = fields([
    ['Command', 'ls\nStatus   approved\n'],
    ['A long label', null],
  ]);
  expect(shown).toBe('Command  ls\n         Status   approved');
});
