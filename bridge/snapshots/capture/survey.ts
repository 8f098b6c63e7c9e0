import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { UndoCoverage } from '../../../contract/changes.js';
import { openDirectory, withOpened } from '../../../files/open.js';
import { Pacer } from '../../../files/pacer.js';
import type { Folder } from '../../../settings/settings.js';
import { coverageAtStart } from '../coverage.js';
import { causeOf } from '../failures.js';
import { SNAPSHOT_LIMITS } from '../limits.js';
import { hashOf } from '../objects.js';
import { countGaps, dropFiles } from './fit-limits.js';
import { Scan } from './scan.js';
import { noRoom } from './take-snapshot.js';

/** What undo would cover for a task that started now. It reads no content and writes nothing. */
export async function surveyFolder(
  folder: Folder,
  stateDir: string,
  limits = SNAPSHOT_LIMITS,
): Promise<UndoCoverage> {
  try {
    const room = freeBytesAt(stateDir) - limits.minFreeBytes;
    if (room < 0) throw noRoom(limits);
    const lateAt = performance.now() + limits.maxMs;
    const scan = new Scan({
      folder,
      limits,
      baseline: undefined,
      startedAt: 0,
      pacer: new Pacer(),
      isLate: () => performance.now() > lateAt,
      putTree: (tree) => hashOf(JSON.stringify(tree)),
    });
    const draft = await withOpened(openDirectory, folder, '', ({ handle }) => scan.run(handle));
    dropFiles(draft, { total: limits.maxTotalBytes, unsaved: room });
    return coverageAtStart(countGaps(draft), limits);
  } catch (error) {
    return coverageAtStart({ failure: causeOf(error) }, limits);
  }
}

function freeBytesAt(path: string): number {
  if (!existsSync(path)) return freeBytesAt(dirname(path));
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}
