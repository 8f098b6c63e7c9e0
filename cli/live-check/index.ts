import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { modelId } from '../../contract/fields.js';
import type { EnabledRuntime } from '../../runtimes/definition.js';
import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { assertKnownRuntimes } from '../../settings/owners-agents.js';
import { parseValue } from '../../settings/parse-value.js';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';
import { readRuntimes } from '../../settings/runtime-settings.js';
import { SettingsError } from '../../settings/settings-error.js';
import { harmlessJson, harmlessLine } from '../../wire/harmless.js';
import { createLog } from '../log.js';
import { labelled } from '../terminal/layout.js';
import { runChecklist } from './checklist.js';
import type { Finding } from './finding.js';

export interface LiveFlags extends Flags {
  readonly runtime?: string;
  /** Always the user's choice: a listed model may be expensive. */
  readonly model?: string;
  readonly json?: boolean;
}

const STATUS_WIDTH = 10;

/** Tries a runtime on the user's real account and prints the evidence. False if any line failed. */
export async function runLive(flags: LiveFlags): Promise<boolean> {
  const { json } = flags;
  const runtime = flags.runtime?.trim().toLowerCase();
  if (runtime === undefined || flags.model === undefined) {
    throw new SettingsError('--live needs --runtime NAME and --model ID. It never picks a model.');
  }
  const model = parseValue('--model', flags.model, modelId);
  const { bridge } = readBridgeSettings(flags);
  const env = readEnvironment(flags.envFile);
  // The runtime that is named counts as enabled, so it needs no workdir.
  if (!Object.hasOwn(bridge.runtimes, runtime))
    assertKnownRuntimes('--runtime', [runtime], { env });
  const enabled = (bridge.runtimes[runtime] ??
    readRuntimes({ env }, [runtime])[runtime]) as EnabledRuntime;

  const findings: Finding[] = [];
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-live-')));
  try {
    if (!json) console.log(`Live check of ${runtime} with the model ${harmlessLine(model)}\n`);
    const checklist = runChecklist(bridge, { enabled, model, root, env }, createLog('WARNING'));
    for await (const finding of checklist) {
      findings.push(finding);
      if (!json) console.log(describeFinding(finding));
    }
  } finally {
    rmSync(root, { recursive: true, force: true });
  }

  const ok = findings.every(({ status }) => status !== 'failed');
  console.log(json ? harmlessJson({ ok, runtime, model, checks: findings }) : summarize(findings));
  return ok;
}

function describeFinding({ status, check, evidence }: Finding): string {
  const details = evidence.map((line) => `\n  ${harmlessLine(line)}`).join('');
  return labelled(status.replace('_', ' ').padEnd(STATUS_WIDTH), check + details);
}

function summarize(findings: readonly Finding[]): string {
  const count = (wanted: Finding['status']): number =>
    findings.filter(({ status }) => status === wanted).length;
  return `\n${count('passed')} passed, ${count('failed')} failed, ${count('not_done')} not done.`;
}
