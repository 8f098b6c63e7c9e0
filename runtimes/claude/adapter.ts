import type * as ClaudeSdk from '@anthropic-ai/claude-agent-sdk';
import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import type { ModelEntry } from '../../contract/models.js';
import type { Binding } from '../agent-sdk/binding.js';
import { createSdkAdapter } from '../agent-sdk/create-sdk-adapter.js';
import { field, toModelList } from '../model-list.js';
import type { Adapter } from '../runtime.js';
import { CLAUDE, type ClaudeSettings } from './about.js';
import { confirmEffort, toEffortLevel } from './effort.js';
import { isOtherModel } from './is-other-model.js';
import { fitOwnSandbox } from './own-sandbox.js';
import { withinTask } from './within-task.js';

export function createAdapter(settings: ClaudeSettings, env: Environment): Adapter {
  const adapter = createSdkAdapter(binding, settings, env);
  if (settings.catalog) return adapter;
  return { ...adapter, discovery: { scope: 'unsupported', source: 'claude_code' } };
}

/** Left to the user's settings, either of these would quietly run a task on another model. */
const NO_FALLBACK: ClaudeSdk.Settings = { fallbackModel: [], switchModelsOnFlag: false };

const binding: Binding<typeof ClaudeSdk, ClaudeSdk.Query> = {
  provider: CLAUDE,
  versionField: 'claude_code_version',
  sdkPackage: '@anthropic-ai/claude-agent-sdk',
  catalog: { scope: 'runtime_catalog', source: 'claude_agent_sdk' },
  assertEffort: toEffortLevel,
  load: () => import('@anthropic-ai/claude-agent-sdk'),

  async query(sdk, { prompt, executable, spawn, options }, task) {
    const isWriter = task?.profile === 'workspace-write';
    const effort = task?.effort === undefined ? undefined : toEffortLevel(task.effort);
    // Claude Code runs this file before each command.
    const env = {
      ...options.env,
      ...(task?.sandbox && { CLAUDE_ENV_FILE: task.sandbox.shellStart }),
    };
    const deny = (task?.sandbox?.loginFiles ?? []).map((path) => `Read(/${path})`);
    const { sandbox, ask } = isWriter ? await fitOwnSandbox(sdk, options.cwd, task.sandbox) : {};
    return sdk.query({
      prompt,
      options: {
        ...options,
        // The variable would overrule the option.
        ...withinTask(effort ? { ...env, CLAUDE_CODE_EFFORT_LEVEL: undefined } : env),
        effort,
        pathToClaudeCodeExecutable: executable,
        spawnClaudeCodeProcess: spawn,
        // The other way needs a recent CLI, and these settings hold no secret.
        settingsDelivery: 'argv',
        // Without the preset the SDK sends next to no system prompt.
        systemPrompt: { type: 'preset', preset: 'claude_code' },
        ...(isWriter
          ? { settings: { ...NO_FALLBACK, sandbox, permissions: { deny, ask } } }
          : await withoutCustomizations(sdk, options.cwd, deny)),
      },
    });
  },

  confirmEffort,
  isOtherModel,
  listModels: async (query) => toModelList(await query.supportedModels(), model),
};

/** For a review or a discovery: no hook, plugin, skill or memory, since any of them may write. */
async function withoutCustomizations(
  sdk: typeof ClaudeSdk,
  cwd: string,
  alsoDenied: readonly string[],
): Promise<ClaudeSdk.Options> {
  // The project's settings are not loaded, but what they forbid the agent to read stays forbidden.
  const project = await sdk.resolveSettings({ cwd, settingSources: ['project', 'local'] });
  const { deny = [], ask } = project.effective.permissions ?? {};
  return {
    extraArgs: { 'safe-mode': null },
    settings: {
      ...NO_FALLBACK,
      disableAllHooks: true,
      autoMemoryEnabled: false,
      permissions: { deny: [...deny, ...alsoDenied], ask },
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
      // Its row `default` is not what a task gets if the user's settings name a model.
      is_default: null,
      reasoning: row.supportedEffortLevels && { supported: row.supportedEffortLevels },
    }),
  );
