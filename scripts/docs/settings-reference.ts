import type { Setting } from '../../contract/settings/setting.js';
import { RUNTIMES } from '../../runtimes/registry.js';
import { SETTING_SECTIONS } from '../../settings/all-settings.js';

/** A list for each section of the settings, from the same rows that ServerFS reads. */
export const SETTING_BLOCKS = Object.entries(SETTING_SECTIONS).map(([section, rows]) => ({
  file: 'docs/configuration.md',
  name: `settings-${section}`,
  render: () => [...new Set(rows.map((row) => lineOf(forAnyRuntime(row, rows))))].join('\n'),
}));

const PREFIXES = { global: 'SERVERFS_', workdir: 'WORKDIR_XX_', inherited: 'SERVERFS_' };

function lineOf({ name, scope = 'global', json, default: fallback, text }: Setting) {
  const value = fallback === undefined ? '' : `=${fallback}`;
  const key = json && (scope === 'global' ? json.key : `workdirs[].${json.key}`);
  const perSlot = scope === 'inherited' ? ' †' : '';
  if (!name) return `- JSON \`${key}${value}\`: ${text}.`;
  return `- \`${PREFIXES[scope]}${name}${value}\`${key ? ` (\`${key}\`)` : ''}: ${text}.${perSlot}`;
}

/** A row that every runtime has becomes the same row for each, and so stands once. */
function forAnyRuntime(row: Setting, rows: readonly Setting[]): Setting {
  const runtime = RUNTIMES.find(({ name }) => row.json?.key.startsWith(`${name}.`));
  const isCommon = rows.filter(({ text }) => text === row.text).length === RUNTIMES.length;
  if (!runtime || !isCommon || !row.json) return row;
  return {
    ...row,
    name: row.name?.replace(runtime.name.toUpperCase(), '<RUNTIME>'),
    json: { ...row.json, key: row.json.key.replaceAll(runtime.name, '<runtime>') },
    default: row.default === runtime.command ? undefined : row.default,
  };
}
