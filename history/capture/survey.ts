import type { UndoCoverage } from '../../contract/changes.js';
import type { Folder } from '../../settings/settings.js';
import { causeOf } from '../failures.js';
import { assertRoom, freeBytesAt, LIMITS } from '../limits.js';
import { coverageAtStart, noCoverage } from '../record-task.js';
import { candidatesIn, findExcess, isLinkable } from './keep-files.js';
import { Scan } from './scan.js';

/** What undo would cover for a task that started now. It reads no content and writes nothing. */
export async function surveyFolder(
  folder: Folder,
  stateDir: string,
  limits = LIMITS,
): Promise<UndoCoverage> {
  try {
    const newBytes = freeBytesAt(stateDir, limits);
    assertRoom(newBytes, limits);
    const scan = new Scan({ folder, limits });
    const files = candidatesIn(await scan.run()).filter((file) => !isLinkable(file));
    const room = { notIgnored: limits.maxBytes, ignored: limits.maxIgnoredBytes, new: newBytes };
    const excess = findExcess(files, { ...room, total: Infinity });
    return coverageAtStart({ leftOut: excess.size + scan.unseen.length });
  } catch (error) {
    return noCoverage(causeOf(error));
  }
}
