import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import { ServerFsError } from '../../contract/errors.js';
import { modelId } from '../../contract/fields.js';
import { parseInput } from '../../contract/parse-input.js';
import type { RuntimeName } from '../../contract/runtimes.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { harmlessJson, harmlessLine } from '../../wire/harmless.js';
import { createLog } from '../log.js';
import { labelled } from '../terminal/layout.js';
import { runChecklist } from './checklist.js';
import type { Finding } from './finding.js';

export interface LiveCheckOptions {
  readonly runtime: RuntimeName;
  /** Always the user's choice: a listed model may be expensive. */
  readonly model: string;
  readonly json: boolean;
  /** For the settings of the sandbox. */
  readonly env: Environment;
}

const STATUS_WIDTH = 10;

/** Tries a runtime on the user's real account and prints the evidence. False if any line failed. */
export async function runLiveCheck(
  settings: BridgeSettings,
  { runtime, model, json, env }: LiveCheckOptions,
): Promise<boolean> {
  parseInput(z.object({ model: modelId }), { model });
  const enabled = settings.runtimes[runtime];
  if (!enabled) {
    throw new ServerFsError('AGENT_RUNTIME_UNAVAILABLE', `${runtime} is not enabled.`);
  }

  const findings: Finding[] = [];
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-live-')));
  try {
    if (!json) console.log(`Live check of ${runtime} with the model ${harmlessLine(model)}\n`);
    const checklist = runChecklist(settings, { enabled, model, root, env }, createLog('WARNING'));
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
