import { z } from 'zod';

const probabilities = z.record(z.string(), z.number());

const choiceAnswer = z.looseObject({ choice: z.string(), confidence: z.number(), probabilities });
export type ChoiceAnswer = z.infer<typeof choiceAnswer>;

/** A yes-or-no question is answered with the probability of yes. */
const answers = z.record(z.string(), z.union([z.number(), choiceAnswer]));
const usage = z.looseObject({ input_tokens: z.number() });
const status = z.enum(['completed', 'unavailable']);

export const preflight = z.looseObject({
  status,
  model: z.string().optional(),
  answers: answers.optional(),
  usage: usage.optional(),
});
export type Preflight = z.infer<typeof preflight>;

export const routingAdvice = z.looseObject({
  status,
  model: z.string().optional(),
  requested_runtime: z.string().optional(),
  recommendation: choiceAnswer.optional(),
  matches_requested_runtime: z.boolean().optional(),
  automatic: z.literal(false).optional(),
});
export type RoutingAdvice = z.infer<typeof routingAdvice>;

export const approvalAdvice = preflight.extend({
  recommended_decision_available: z.boolean().optional(),
  automatic: z.literal(false).optional(),
  cached: z.boolean().optional(),
});
export type ApprovalAdvice = z.infer<typeof approvalAdvice>;

export const modelAdvice = z.looseObject({
  status: z.enum(['completed', 'disabled', 'unavailable', 'not_applicable']),
  automatic: z.literal(false),
  advisor_model: z.string().optional(),
  recommended_model: z.string().optional(),
  confidence: z.number().optional(),
  probabilities: probabilities.optional(),
});
export type ModelAdvice = z.infer<typeof modelAdvice>;
