import type { UndoCoverage } from '../../contract/changes.js';
import type { Folder } from '../../settings/settings.js';
import { causeOf } from '../failures.js';
import { assertRoomAt, roomAt } from '../limits.js';
import { coverageAtStart, noCoverage } from '../record-task.js';
import { candidatesIn, findExcess, isLinkable } from './keep-files.js';
import { Scan } from './scan.js';

/** What undo would cover for a task that started now. It reads no content and writes nothing. */
export async function surveyFolder(folder: Folder, stateDir: string): Promise<UndoCoverage> {
  try {
    assertRoomAt(stateDir);
    const room = roomAt(stateDir);
    const scan = new Scan({ folder, room });
    const files = candidatesIn(await scan.run()).filter((file) => !isLinkable(file));
    return coverageAtStart({ leftOut: findExcess(files, room).size + scan.unseen.length });
  } catch (error) {
    return noCoverage(causeOf(error));
  }
}
