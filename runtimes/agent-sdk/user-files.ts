import { join } from 'node:path';
import type { LiveCheck } from '../live-check.js';

const SETTINGS_FILES = ['settings.json', 'settings.local.json'];

/** Where these CLIs keep settings and sessions, given their folder in a home and in a project. */
export const userFiles = (
  home: string,
  projectFolder: string,
): Pick<LiveCheck, 'settingsFiles' | 'sessions'> => ({
  settingsFiles: (project) =>
    [home, join(project, projectFolder)].flatMap((folder) =>
      SETTINGS_FILES.map((name) => join(folder, name)),
    ),
  sessions: { folder: join(home, 'projects') },
});
