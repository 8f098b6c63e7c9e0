import { z } from 'zod';
import { messageOf } from '../contract/errors.js';
import { WORKDIR_SLOTS } from '../contract/limits.js';
import { agentMode, runtimeName } from '../contract/runtimes.js';
import { SettingsError } from './settings-error.js';
import { readSettingsFile } from './settings-file.js';
import { alias } from './slots.js';
import { apiKey, MAX_TIMER_SECONDS } from './values.js';

/** Reads the JSON file of `serverfs bridge --config`. Types are strict, and no key is unknown. */
export function readBridgeConfig(file: string): BridgeConfig {
  const parsed = bridgeConfig.safeParse(parseJson(file));
  if (parsed.success) return parsed.data;
  const { path = [], message } = parsed.error.issues[0] ?? {};
  const where = path.length > 0 ? `, ${z.core.toDotPath(path)}` : '';
  throw new SettingsError(`--config ${file}${where}: ${message}`);
}

export type BridgeConfig = z.output<typeof bridgeConfig>;

const path = z.string().regex(/^(?:~$|~?\/)/, 'must be an absolute path');
const off = z.boolean().default(false);
const id = z.int().min(0).nullish();
const wholeSeconds = z.int().min(1).max(MAX_TIMER_SECONDS).optional();
const secondsAsMs = z
  .number()
  .positive()
  .max(MAX_TIMER_SECONDS)
  .nullish()
  .transform((seconds) => (seconds ? Math.ceil(seconds * 1000) : undefined));
const bin = z.string().min(1).optional();
const runtime = z.strictObject({ enabled: off, event_idle_timeout_seconds: secondsAsMs });
const probed = runtime.extend({ probe_timeout_seconds: secondsAsMs });

const workdir = z.strictObject({
  slot: z.int().min(1).max(WORKDIR_SLOTS),
  alias,
  host_path: path,
  read_only: z.boolean().default(true),
  agent_mode: agentMode.default('disabled'),
  agent_runtimes: z.array(z.enum([...runtimeName.options, 'fake'])).default([]),
});

const bridgeConfig = z.strictObject({
  socket_path: path.optional(),
  lock_dir: path.optional(),
  state_dir: path.default('~/.local/state/serverfs-agent-bridge'),
  allowed_peer_uid: id,
  allowed_peer_gid: id,
  enable_fake_runtime: off,
  extra_tools: off,
  limits: z
    .strictObject({
      task_timeout_seconds: wholeSeconds,
      interaction_timeout_seconds: wholeSeconds,
      max_active_tasks: z.int().min(1).optional(),
      retention_seconds: z.int().min(1).optional(),
    })
    .optional(),
  codex: runtime
    .extend({
      codex_bin: bin,
      codex_home: path.nullish(),
      autostart: off,
      request_timeout_seconds: secondsAsMs,
      max_message_bytes: z.int().min(1024).optional(),
    })
    .optional(),
  claude: probed.extend({ claude_bin: bin }).optional(),
  qoder: probed.extend({ qoder_bin: bin }).optional(),
  jev: z.strictObject({ api_key: apiKey.nullish() }).optional(),
  workdirs: z.array(workdir).default([]),
});

function parseJson(file: string): unknown {
  const text = readSettingsFile('--config', file);
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 quotes the text around the fault, which may be the Jev key.
    const cause = messageOf(error).replace(/, (?:\.\.\.)?".*$/s, '');
    throw new SettingsError(
      `--config ${file} is not JSON, which allows no comment or trailing comma: ${cause}`,
    );
  }
}
