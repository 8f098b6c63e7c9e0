import type { ChoiceQuestion } from '@typesafe-ai/sdk';
import type { ModelAdvice } from '../../contract/advice.js';
import type { Catalog, ModelEntry } from '../../contract/models.js';
import { type AdvisedTask } from './advisor.js';
import type { AskJev } from './jev-client.js';

const MAX_CANDIDATES = 32;

const INSTRUCTIONS = [
  'Which entry of `models` suits `task` best on its runtime?',
  'Weigh what each entry states: its description, reasoning options, context size, input modalities, latency and price.',
  'Infer nothing from an id or a display name.',
  'A bigger or dearer model is not better in itself: prefer it only if the task needs what it offers.',
].join(' ');

/** The Model Advisor. Without `ask` there is no key. */
export async function adviseModel(
  ask: AskJev | undefined,
  task: AdvisedTask,
  catalog: Catalog,
  signal?: AbortSignal,
): Promise<ModelAdvice> {
  if (catalog.status === 'unavailable') return noAdvice('unavailable');
  if (catalog.models.length === 0) return noAdvice('not_applicable');
  if (!ask) return noAdvice('disabled');

  const models = labelCandidates(catalog.models);
  // If there are too many, give no advice: to leave some out would be to rank them ourselves.
  if (models.length === 0 || models.length > MAX_CANDIDATES) return noAdvice('unavailable');

  const reply = await ask({
    advisor: 'model',
    state: { task, models },
    questions: { model_recommendation: chooseAmong(models) },
    signal,
  });
  if (!reply) return noAdvice('unavailable');

  const { choice, confidence, probabilities } = reply.answers.model_recommendation;
  return {
    status: 'completed',
    automatic: false,
    advisor_model: reply.model,
    recommended_model: models.find(({ label }) => label === choice)?.id,
    confidence,
    probabilities: Object.fromEntries(
      models.map(({ id, label }) => [id, probabilities[label] ?? 0]),
    ),
  };
}

type Candidate = ModelEntry & { readonly label: string };

const noAdvice = (status: ModelAdvice['status']): ModelAdvice => ({ status, automatic: false });

/** Jev answers with a label, so an id comes back exact whatever characters it has. */
function labelCandidates(models: readonly ModelEntry[]): Candidate[] {
  return models
    .filter(({ enabled, hidden }) => enabled !== false && hidden !== true)
    .filter(({ id }, index, offered) => offered.findIndex((other) => other.id === id) === index)
    .map((model, index) => ({ ...model, label: `model_${String(index).padStart(2, '0')}` }));
}

const chooseAmong = (models: readonly Candidate[]): ChoiceQuestion => ({
  type: 'choice',
  instructions: INSTRUCTIONS,
  criteria: Object.fromEntries(
    models.map(({ label }, index) => [label, `The model described by \`models[${index}]\`.`]),
  ),
});
