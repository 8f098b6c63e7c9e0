import type { ModelPolicyProvider } from '@qoder-ai/qoder-agent-sdk';
import { effortError } from '../provider.js';
import { QODER } from './about.js';

/**
 * Qoder takes an effort only from a callback that it asks before each request to a model. The task's
 * own requests get it, and the others, such as a subagent's, stay as the CLI chose them.
 */
export function withEffort(
  effort: string,
  taskModel: string | undefined,
  fail: (error: Error) => void,
): ModelPolicyProvider {
  return ({ purpose, agentId, resolvedModel, availableModels }) => {
    if (agentId || !['main', 'plan'].includes(purpose)) return { model: resolvedModel };

    const model = taskModel ?? resolvedModel;
    const entry = availableModels.find(({ value }) => value === model);
    const supported = entry?.efforts ?? Object.keys(entry?.thinking_config?.enabled?.efforts ?? {});
    if (supported.includes(effort)) return { model, parameters: { reasoningEffort: effort } };

    const error = effortError(QODER, effort, supported, model);
    fail(error);
    throw error;
  };
}
