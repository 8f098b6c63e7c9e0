import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { assertKnownRuntimes } from '../../settings/owners-agents.js';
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
  const runtime = typed.trim().toLowerCase();
  const { bridge } = readBridgeSettings(flags);
  const sources = { env: readEnvironment(flags.envFile) };
  const options = { runtime, model, json, ...sources };
  if (Object.hasOwn(bridge.runtimes, runtime)) return runLiveCheck(bridge, options);

  assertKnownRuntimes('--runtime', [runtime], sources);
  return runLiveCheck({ ...bridge, runtimes: readRuntimes(sources, [runtime]) }, options);
}
