import { oneOf } from '../../contract/settings/values.js';
import { RUNTIME_NAMES } from '../../runtimes/registry.js';
import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { parseValue } from '../../settings/parse-value.js';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';
import { readRuntimes } from '../../settings/runtime-settings.js';
import { SettingsError } from '../../settings/settings-error.js';
import { runLiveCheck } from '../live-check/index.js';

export interface LiveFlags extends Flags {
  readonly runtime?: string;
  readonly model?: string;
  readonly json?: boolean;
}

/** `doctor --live`. The runtime that it names counts as enabled, so it needs no workdir. */
export function runLive({
  runtime: typed,
  model,
  json = false,
  ...flags
}: LiveFlags): Promise<boolean> {
  if (typed === undefined || model === undefined) {
    throw new SettingsError('--live needs --runtime NAME and --model ID. It never picks a model.');
  }
  const runtime = parseValue('--runtime', typed, oneOf(RUNTIME_NAMES));
  const { bridge } = readBridgeSettings(flags);
  const named = readRuntimes({ env: readEnvironment(flags.envFile) }, [runtime]);
  const settings = { ...bridge, runtimes: { ...named, ...bridge.runtimes } };
  return runLiveCheck(settings, { runtime, model, json });
}
