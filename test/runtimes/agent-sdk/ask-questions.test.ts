import { expect, test, vi } from 'vitest';
import { askQuestions } from '../../../runtimes/agent-sdk/ask-questions.js';

test("a single question with plain options, as in Qoder's types, is read too", async () => {
  const input = { question: 'Which?', options: ['A', 'B'] };
  const ask = vi.fn(async () => [{ question_id: 'q0', selected_option_ids: ['B'] }]);
  expect(await askQuestions(input, ask)).toEqual({
    behavior: 'allow',
    updatedInput: { ...input, answers: { 'Which?': 'B' } },
  });
});

test.each([
  ['repeats its text', { questions: [{ question: 'Which?' }, { question: 'Which?' }] }],
  ['repeats an option', { question: 'Which?', options: ['A', 'A'] }],
  ['has no text', { questions: [{}] }],
])('a question that %s is refused before anyone sees it', async (_, input) => {
  const ask = vi.fn();
  expect(await askQuestions(input, ask)).toMatchObject({ behavior: 'deny' });
  expect(ask).not.toHaveBeenCalled();
});
