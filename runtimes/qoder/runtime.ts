import type * as QoderSdk from '@qoder-ai/qoder-agent-sdk';
import type { Environment, RuntimeSettings } from '../../settings/settings.js';
import type { Binding } from '../agent-sdk/binding.js';
import { createSdkAdapter } from '../agent-sdk/create-sdk-adapter.js';
import { toModelList } from '../model-list.js';
import { type Provider, providerError } from '../provider.js';
import type { Runtime } from '../runtime.js';
import { model } from './model.js';

export function createQoderRuntime(settings: RuntimeSettings, env: Environment): Runtime {
  const { catalog, ...adapter } = createSdkAdapter(binding, settings, env);
  return {
    ...adapter,
    name: 'qoder',
    liveSteer: false,
    discovery: { ...catalog, scope: 'current_account', source: 'qoder_agent_sdk' },
  };
}

const QODER: Provider = {
  title: 'Qoder',
  npmPackage: '@qoder-ai/qodercli',
  binVariable: 'SERVERFS_QODER_BIN',
  loginCommand: 'qodercli login',
};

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
