import type { Setting } from '../../contract/settings/setting.js';
import { SETTING_SECTIONS } from '../../settings/all-settings.js';
import { table } from './markdown-table.js';

/** A table for each section of the settings, from the same rows that ServerFS reads. */
export const SETTING_BLOCKS = Object.entries(SETTING_SECTIONS).map(([section, rows]) => ({
  file: 'docs/configuration.md',
  name: `settings-${section}`,
  render: () => settingsTable(rows),
}));

const COLUMNS: Record<string, (row: Setting) => string> = {
  Variable: ({ name, scope = 'global' }) => code(name && PREFIXES[scope] + name),
  'JSON key': ({ json, scope = 'global' }) =>
    code(json && (scope === 'global' ? json.key : `workdirs[].${json.key}`)),
  Default: (row) => code(row.default),
  Meaning: ({ text }) => text,
};

/** The page says once that an inherited setting takes either prefix. */
const PREFIXES = { global: 'SERVERFS_', workdir: 'WORKDIR_XX_', inherited: '' };

function settingsTable(rows: readonly Setting[]) {
  const used = Object.entries(COLUMNS).filter(([, cell]) => rows.some(cell));
  return table(
    used.map(([title]) => title),
    rows.map((row) => used.map(([, cell]) => cell(row))),
  );
}

const code = (value: Setting['default']) => (value === undefined ? '' : `\`${value}\``);
