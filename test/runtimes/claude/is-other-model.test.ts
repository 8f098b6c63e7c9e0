import { expect, test } from 'vitest';
import { isOtherModel } from '../../../runtimes/claude/is-other-model.js';

test.each([
  ['sonnet[1m]', 'claude-sonnet-5-6', false],
  ['claude-sonnet-4-5', 'claude-sonnet-4-5-20250929', false],
  ['claude-opus-4-0', 'claude-opus-4-20250514', false],
  ['claude-opus-5-6[1m]', 'claude-opus-5-6', false],
  ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'claude-sonnet-4-5-20250929', false],
  ['claude-sonnet-4-5@20250929', 'anthropic/claude-sonnet-4.5', false],
  ['claude-opus-5', 'claude-opus-5-6', true],
  ['claude-opus-5-6', 'claude-sonnet-5-6', true],
])('%s answered by %s is a change of model: %s', (asked, answered, expected) => {
  expect(isOtherModel(asked, answered)).toBe(expected);
});
