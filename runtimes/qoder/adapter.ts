import type * as QoderSdk from '@qoder-ai/qoder-agent-sdk';
import type { Environment } from '../../contract/environment.js';
import type { Binding } from '../agent-sdk/binding.js';
import { createSdkAdapter } from '../agent-sdk/create-sdk-adapter.js';
import type { RuntimeSettings } from '../definition.js';
import { toModelList } from '../model-list.js';
import { providerError } from '../provider.js';
import type { Adapter } from '../runtime.js';
import { QODER } from './about.js';
import { withEffort } from './effort.js';
import { model } from './model.js';

export const createAdapter = (settings: RuntimeSettings, env: Environment): Adapter =>
  createSdkAdapter(binding, settings, env);

const binding: Binding<typeof QoderSdk, QoderSdk.Query> = {
  provider: QODER,
  versionField: 'qodercli_version',
  sdkPackage: '@qoder-ai/qoder-agent-sdk',
  catalog: { scope: 'current_account', source: 'qoder_agent_sdk' },
  // The efforts depend on the account's models, so the session checks them.
  assertEffort() {},
  load: () => import('@qoder-ai/qoder-agent-sdk'),

  query(sdk, { prompt, executable, spawn, fail, options }, task) {
    // The SDK passes the model as an argument of its own, and the CLI looks for flags in them all.
    if (options.model?.startsWith('-')) {
      throw providerError(
        QODER,
        'a model id cannot begin with "-". list_agent_models has the ids.',
      );
    }
    return sdk.query({
      prompt,
      options: {
        ...options,
        pathToQoderCLIExecutable: executable,
        spawnQoderCLIProcess: spawn,
        auth: authFor(sdk, options.env),
        ...(task?.effort && { resolveModel: withEffort(task.effort, task.model, fail) }),
        ...(task?.profile !== 'workspace-write' && { settings: { disableAllHooks: true } }),
      },
    });
  },

  // The CLI's own way to make an `@` plain text.
  escapeMentions: (text) => text.replaceAll(/(?<!\\)@/g, '\\@'),
  listModels: async (query) =>
    toModelList(await query.getAvailableModels({ fetchStrategy: 'live' }), model),
};

/** The SDK uses only the login that it is told to, where the CLI alone would find these variables. */
function authFor(sdk: typeof QoderSdk, env: Environment): QoderSdk.AuthOptions {
  if (env[sdk.DEFAULT_ACCESS_TOKEN_ENV_VAR]) return sdk.accessTokenFromEnv();
  if (env[sdk.DEFAULT_SERVICE_ACCOUNT_ENV_VAR]) return sdk.serviceAccountFromEnv();
  return sdk.qodercliAuth();
}
