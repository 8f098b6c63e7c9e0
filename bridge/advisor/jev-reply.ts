import type { ChoiceQuestion, NoulQuestion } from '@typesafe-ai/sdk';
import { z } from 'zod';
import type { ChoiceAnswer } from '../../contract/advice.js';

export type Questions = Readonly<Record<string, NoulQuestion | ChoiceQuestion>>;

/** A type, not an interface, so that it can be spread into the contract's open objects. */
export type JevReply<Q extends Questions> = {
  readonly model: string;
  readonly answers: { [K in keyof Q]: Q[K] extends NoulQuestion ? number : ChoiceAnswer };
  readonly usage?: { readonly input_tokens: number };
};

const probability = z.number().min(0).max(1);

/** The SDK resolves with whatever came back, even a web page. Throws unless `body` answers `questions`. */
export function parseReply<Q extends Questions>(questions: Q, body: unknown): JevReply<Q> {
  const answers = Object.entries(questions).map(
    ([name, asked]) => [name, answerTo(asked)] as const,
  );
  const reply = z.object({
    model: z.string().min(1).max(128),
    answers: z.object(Object.fromEntries(answers)),
    usage: z
      .object({ input_tokens: z.int().min(0) })
      .optional()
      .catch(undefined),
  });
  // The schema is built from `questions`, which the compiler cannot follow.
  return reply.parse(body) as JevReply<Q>;
}

function answerTo(question: NoulQuestion | ChoiceQuestion): z.ZodType<number | ChoiceAnswer> {
  if (question.type === 'noul')
    return z.object({ noul: probability }).transform(({ noul }) => noul);
  const label = z.enum(Object.keys(question.criteria));
  // A record keyed by an enum must hold every label, and no other.
  const probabilities = z.record(label, probability);
  return z.object({ choice: label, confidence: probability, probabilities });
}
