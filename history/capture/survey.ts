import type { UndoCoverage } from '../../contract/changes.js';
import type { Folder } from '../../settings/settings.js';
import { causeOf } from '../failures.js';
import { freeBytesAt, LIMITS } from '../limits.js';
import { coverageAtStart, noCoverage, noRoom } from '../record-task.js';
import { isGitObject } from '../repository.js';
import { candidatesIn, fitBudget } from './keep-files.js';
import { Scan } from './scan.js';

/** What undo would cover for a task that started now. It reads no content and writes nothing. */
export async function surveyFolder(
  folder: Folder,
  stateDir: string,
  limits = LIMITS,
): Promise<UndoCoverage> {
  try {
    const newBytes = freeBytesAt(stateDir, limits);
    if (newBytes < 0) throw noRoom(limits.minFreeBytes);
    const lateAt = performance.now() + limits.maxMs;
    const scan = new Scan({ folder, limits, isLate: () => performance.now() > lateAt });
    const files = candidatesIn(await scan.run()).filter(({ draft }) => !isGitObject(draft.path));
    const { maxBytes, maxIgnoredBytes } = limits;
    const fitting = fitBudget(files, { maxBytes, maxIgnoredBytes, newBytes, totalBytes: Infinity });
    return coverageAtStart({ leftOut: files.length - fitting.length + scan.unseen.length });
  } catch (error) {
    return noCoverage(causeOf(error));
  }
}
