import type * as ClaudeSdk from '@anthropic-ai/claude-agent-sdk';
import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import type { ModelEntry } from '../../contract/models.js';
import type { Binding } from '../agent-sdk/binding.js';
import { createSdkAdapter } from '../agent-sdk/create-sdk-adapter.js';
import { field, toModelList } from '../model-list.js';
import type { Adapter } from '../runtime.js';
import { CLAUDE, type ClaudeSettings } from './definition.js';

export function createAdapter(settings: ClaudeSettings, env: Environment): Adapter {
  const { catalog, ...adapter } = createSdkAdapter(binding, settings, env);
  return {
    ...adapter,
    discovery: settings.catalog
      ? { ...catalog, scope: 'runtime_catalog', source: 'claude_agent_sdk' }
      : { scope: 'unsupported', source: 'claude_code' },
  };
}

/** Left to the user's settings, either of these would quietly run a task on another model. */
const NO_FALLBACK: ClaudeSdk.Settings = { fallbackModel: [], switchModelsOnFlag: false };

const DEFERRING_TOOLS = ['Workflow', 'ScheduleWakeup', 'Monitor'];

const binding: Binding<typeof ClaudeSdk, ClaudeSdk.Query> = {
  provider: CLAUDE,
  sdkPackage: '@anthropic-ai/claude-agent-sdk',
  load: () => import('@anthropic-ai/claude-agent-sdk'),

  async query(sdk, { prompt, executable, spawn, options }, task) {
    const isWriter = task?.profile === 'workspace-write';
    return sdk.query({
      prompt,
      options: {
        ...options,
        // A task ends with its turn, which would cut off whatever Claude left to finish later.
        env: { ...options.env, CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
        disallowedTools: DEFERRING_TOOLS,
        pathToClaudeCodeExecutable: executable,
        spawnClaudeCodeProcess: spawn,
        // The other way needs a recent CLI, and these settings hold no secret.
        settingsDelivery: 'argv',
        // Without the preset the SDK sends next to no system prompt.
        systemPrompt: { type: 'preset', preset: 'claude_code' },
        ...(isWriter ? { settings: NO_FALLBACK } : await withoutCustomizations(sdk, options.cwd)),
      },
    });
  },

  listModels: async (query) => toModelList(await query.supportedModels(), model),
};

/** For a review or a discovery: no hook, plugin, skill or memory, since any of them may write. */
async function withoutCustomizations(
  sdk: typeof ClaudeSdk,
  cwd: string,
): Promise<ClaudeSdk.Options> {
  // The project's settings are not loaded, but what they forbid the agent to read stays forbidden.
  const project = await sdk.resolveSettings({ cwd, settingSources: ['project', 'local'] });
  const { deny, ask } = project.effective.permissions ?? {};
  return {
    extraArgs: { 'safe-mode': null },
    settings: {
      ...NO_FALLBACK,
      disableAllHooks: true,
      autoMemoryEnabled: false,
      permissions: { deny, ask },
    },
  };
}

const model = z
  .object({
    value: field.id,
    displayName: field.name,
    description: field.description,
    supportedEffortLevels: field.names,
  })
  .transform(
    (row): ModelEntry => ({
      id: row.value,
      display_name: row.displayName || row.value,
      description: row.description,
      is_default: row.value === 'default',
      reasoning: row.supportedEffortLevels && { supported: row.supportedEffortLevels },
    }),
  );
