import { expect, test } from 'vitest';
import { failureOf, TERMINAL_REASONS } from '../../../runtimes/agent-sdk/endings.js';
import { CLAUDE } from '../../../runtimes/claude/about.js';

const ending = (fields: object) =>
  failureOf(CLAUDE, { kind: 'result', subtype: 'success', is_error: false, ...fields })?.message;

test('only an agent that has finished its work succeeds, whatever is_error says', () => {
  const reasons = Object.keys(TERMINAL_REASONS);
  expect(reasons.filter((terminal_reason) => !ending({ terminal_reason }))).toEqual([
    'completed',
    'stop_hook_prevented',
  ]);
});

test.each([
  [{ terminal_reason: 'of_a_later_release' }, 'the turn ended as of_a_later_release'],
  [{ subtype: 'of_a_later_release' }, 'the turn ended as of_a_later_release'],
  [{ subtype: 'error_max_turns', terminal_reason: 'max_turns', errors: [] }, 'limit of turns'],
  [{ stop_reason: 'max_tokens', result: 'Half' }, 'cut off'],
  [{ stop_reason: 'refusal' }, 'refused'],
])('%j fails with its cause', (fields, cause) => {
  expect(ending(fields)).toContain(cause);
});
