import { expect, test } from 'vitest';
import { describeChanges } from '../../../cli/terminal/changes.js';

test("advice names the terminal's flags, and a file keeps its name", () => {
  const summary = {
    files: [{ path: 'force: true', change: 'added' }],
    not_covered: ['Pass include_ignored: true for app.log.'],
    note: 'redo: true puts it back.',
  };
  expect(describeChanges('Undone', summary as never).split('\n')).toEqual([
    'Undone:',
    '  added    force: true',
    'Pass --include-ignored for app.log.',
    '--redo puts it back.',
  ]);
});
