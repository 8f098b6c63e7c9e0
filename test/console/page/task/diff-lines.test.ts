import { expect, test } from 'vitest';
import { diffLines } from '../../../../console/page/task/diff-lines.js';

test('a changed line that looks like a header is marked as changed', () => {
  const file = [
    { text: 'diff --git a/q.sql b/q.sql\n', kind: 'file' },
    { text: '--- a/q.sql\n', kind: 'file' },
    { text: '+++ b/q.sql\n', kind: 'file' },
    { text: '@@ -1,2 +1,2 @@\n', kind: 'hunk' },
    { text: '--- a comment\n', kind: 'deleted' },
    { text: '+++ i;\n', kind: 'added' },
    { text: ' diff a b\n', kind: undefined },
  ];
  const lines = [...file, ...file];
  expect(diffLines(lines.map(({ text }) => text).join(''))).toEqual(lines);
});
