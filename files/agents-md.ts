import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Folder } from '../settings/settings.js';
import { isVisible } from './filters.js';

const SPELLINGS = ['AGENTS.md', 'agents.md', 'Agents.md', 'AGENTS.MD'];

/** Names the file in which a project tells coding agents how to work, if the folder has one. */
export function findAgentsMd(folder: Folder): { agents_md?: string } {
  try {
    const name = SPELLINGS.find((spelling) => {
      const stats = lstatSync(join(folder.root, spelling), { throwIfNoEntry: false });
      return stats && !stats.isDirectory() && isVisible(folder, spelling);
    });
    return name ? { agents_md: name } : {};
  } catch {
    // The other tools say why a workdir cannot be read.
    return {};
  }
}
