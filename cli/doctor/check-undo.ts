import { surveyFolder } from '../../bridge/snapshots/capture/survey.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { type Finding, ok, warn } from './finding.js';

/** Says, before any task does, how much of each writable workdir undo would cover. */
export async function checkUndo(settings: BridgeSettings): Promise<Finding[]> {
  if (!settings.features.has('snapshots')) return [];
  const findings: Finding[] = [];
  for (const workdir of settings.workdirs.filter(({ readOnly }) => !readOnly)) {
    const check = `undo in ${workdir.alias}`;
    const { reason } = await surveyFolder(workdir, settings.stateDir);
    findings.push(
      reason === undefined
        ? ok(check, 'whole')
        : warn(check, reason, 'Keep a backup of what it leaves out, or serve a smaller folder.'),
    );
  }
  return findings;
}
