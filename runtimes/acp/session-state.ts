import { z } from 'zod';
import { orAbsent } from '../model-list.js';

const choice = z.object({ value: z.string(), name: z.string(), description: z.string().nullish() });
const group = z.object({ options: z.array(choice) }).transform(({ options }) => options);

const selectOption = z.object({
  id: z.string(),
  category: z.string().nullish(),
  currentValue: z.string(),
  options: z.array(z.union([choice, group])).transform((choices) => choices.flat()),
});
export type SelectOption = z.infer<typeof selectOption>;

/** The list that came before config options. It has left the protocol, but agents still send it. */
const olderModelList = z
  .object({
    currentModelId: z.string(),
    availableModels: z.array(choice.omit({ value: true }).extend({ modelId: z.string() })),
  })
  .transform(({ currentModelId, availableModels }) => ({
    currentValue: currentModelId,
    options: availableModels.map(({ modelId, ...rest }) => ({ value: modelId, ...rest })),
  }));

/** What an agent says about a session when it opens one, or changes one of its options. */
export const sessionState = z.object({
  configOptions: z.array(orAbsent(selectOption)).nullish(),
  models: orAbsent(olderModelList),
  modes: orAbsent(z.object({ currentModeId: z.string() })),
});
export type SessionState = z.infer<typeof sessionState>;

export const newSession = sessionState.extend({ sessionId: z.string() });

const USUAL_IDS = {
  model: ['model'],
  thought_level: ['thought_level', 'effort', 'reasoning_effort'],
};

/** The protocol makes a category optional, so an option that has none is known by its id. */
export const findOption = (
  { configOptions }: SessionState,
  category: keyof typeof USUAL_IDS,
): SelectOption | undefined =>
  configOptions?.find((option) => option?.category === category) ??
  configOptions?.find(
    (option) => option && !option.category && USUAL_IDS[category].includes(option.id),
  );

export const valuesOf = ({ options }: Pick<SelectOption, 'options'>): string[] =>
  options.map(({ value }) => value);
