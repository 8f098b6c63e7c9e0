import type * as acp from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Answer, Question } from '../../contract/requests.js';
import { orAbsent } from '../model-list.js';
import { type Ask, chosenValues, toolQuestions } from '../requests.js';

const text = orAbsent(z.string());

/** The questions in a request for permission, which is how Qwen Code asks them. */
export const questionsIn = ({ _meta }: acp.ToolCallUpdate): Question[] | undefined =>
  toolQuestions.safeParse(_meta?.qwenQuestions).data;

export const answersByIndex = (
  questions: readonly Question[],
  answers: readonly Answer[],
): Record<number, string> =>
  Object.fromEntries(
    questions.map((each, index) => [index, chosenValues(each, answers).join(', ')]),
  );

const titled = orAbsent(
  z.array(z.object({ const: z.string(), title: z.string(), description: text })),
);
const choices = z.object({ enum: orAbsent(z.array(z.string())), oneOf: titled, anyOf: titled });
const formField = choices.extend({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: text,
  description: text,
  items: choices.optional(),
});
type FormField = z.infer<typeof formField>;

const form = z.object({
  mode: z.literal('form'),
  message: z.string(),
  requestedSchema: z.object({
    properties: z.record(z.string(), formField),
    required: z.array(z.string()).nullish(),
  }),
});

/** For a field that the form does not require. */
const SKIP = { option_id: '(skip)', label: 'Leave it empty' };

/** Asks one question for each field of a form. Anything else, such as a link to open, is declined. */
export async function fillForm(request: unknown, ask: Ask): Promise<acp.CreateElicitationResponse> {
  const asked = form.safeParse(request).data;
  const fields = Object.entries(asked?.requestedSchema.properties ?? {});
  if (!asked || fields.length === 0) return { action: 'decline' };

  const { required } = asked.requestedSchema;
  const questions = fields.map(([name, field]) => {
    const question = toQuestion(asked.message, name, field);
    return required?.includes(name)
      ? question
      : { ...question, options: [...question.options, SKIP] };
  });
  const answers = await ask(questions);
  if (!answers) return { action: 'cancel' };
  const given = fields.flatMap(([name, field]) => {
    const answer = answers.find(({ question_id }) => question_id === name);
    const isSkipped = answer?.selected_option_ids.includes(SKIP.option_id);
    return isSkipped ? [] : [[name, toValue(field, answer)] as const];
  });
  return { action: 'accept', content: Object.fromEntries(given) };
}

function toQuestion(message: string, name: string, field: FormField): Question {
  const { enum: plain, oneOf, anyOf } = field.items ?? field;
  const options =
    (oneOf ?? anyOf)?.map((each) => ({
      option_id: each.const,
      label: each.title,
      description: each.description,
    })) ??
    (field.type === 'boolean' ? ['yes', 'no'] : (plain ?? [])).map((value) => ({
      option_id: value,
      label: value,
    }));
  return {
    question_id: name,
    prompt: [message, field.title ?? name, field.description].filter(Boolean).join('\n'),
    options,
    multi_select: field.type === 'array',
    allow_free_text: options.length === 0,
  };
}

function toValue({ type }: FormField, answer: Answer | undefined): acp.ElicitationContentValue {
  const selected = answer?.selected_option_ids ?? [];
  const value = selected[0] ?? answer?.text ?? '';
  if (type === 'array') return selected;
  if (type === 'boolean') return value === 'yes';
  // Words given for a number stay words, so that the agent sees what the user said.
  return type !== 'string' && Number.isFinite(Number(value)) ? Number(value) : value;
}
