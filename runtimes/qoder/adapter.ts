import type * as QoderSdk from '@qoder-ai/qoder-agent-sdk';
import type { Environment } from '../../contract/environment.js';
import type { Binding } from '../agent-sdk/binding.js';
import { createSdkAdapter } from '../agent-sdk/create-sdk-adapter.js';
import type { RuntimeSettings } from '../definition.js';
import { toModelList } from '../model-list.js';
import { providerError } from '../provider.js';
import type { Adapter } from '../runtime.js';
import { QODER } from './definition.js';
import { model } from './model.js';

export function createAdapter(settings: RuntimeSettings, env: Environment): Adapter {
  const { catalog, ...adapter } = createSdkAdapter(binding, settings, env);
  return {
    ...adapter,
    discovery: { ...catalog, scope: 'current_account', source: 'qoder_agent_sdk' },
  };
}

const binding: Binding<typeof QoderSdk, QoderSdk.Query> = {
  provider: QODER,
  sdkPackage: '@qoder-ai/qoder-agent-sdk',
  load: () => import('@qoder-ai/qoder-agent-sdk'),

  query(sdk, { prompt, executable, spawn, options }, task) {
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
        auth: sdk.qodercliAuth(),
        ...(task?.profile !== 'workspace-write' && { settings: { disableAllHooks: true } }),
      },
    });
  },

  listModels: async (query) =>
    toModelList(await query.getAvailableModels({ fetchStrategy: 'live' }), model),
};
