import { runtimeName } from '../../contract/runtimes.js';
import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';
import { readRuntimes } from '../../settings/runtimes.js';
import { SettingsError } from '../../settings/settings-error.js';
import { oneOf, parseValue } from '../../settings/values.js';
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
  const runtime = parseValue('--runtime', typed, oneOf(runtimeName.options));
  const { bridge } = readBridgeSettings(flags);
  const named = readRuntimes(readEnvironment(flags.envFile), { [runtime]: {} });
  const settings = { ...bridge, runtimes: { ...named, ...bridge.runtimes } };
  return runLiveCheck(settings, { runtime, model, json });
}
