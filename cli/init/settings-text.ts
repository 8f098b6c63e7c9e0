import { SettingsError } from '../../settings/settings-error.js';
import type { Answers } from './answers.js';
import { changedBy } from './changes.js';
import type { EarlierSetup } from './installed.js';
import { toVariables } from './variables.js';

const HEADING =
  '# ServerFS settings. Edit them here, or run `serverfs init` again, which keeps your edits.';

/**
 * The settings file with these answers. Only what follows from a changed answer is touched, so
 * comments and whatever was set by hand stay as they are.
 */
export function settingsText(answers: Answers, earlier?: EarlierSetup): string {
  const isChanged = changedBy(answers, earlier);
  const lines = (earlier?.text ?? HEADING).trimEnd().split(/\r?\n/);
  const kept = lines.filter((line) => !isChanged(nameIn(line)));
  const added = Object.entries(toVariables(answers))
    .filter(([name]) => isChanged(name))
    .map(([name, value]) => `${name}=${quoteValue(name, value)}`);
  if (earlier && kept.length === lines.length && added.length === 0) return earlier.text;
  return `${[...kept, ...added].join('\n')}\n`;
}

const nameIn = (line: string): string => /^\s*(?:export\s+)?(\w+)\s*[=:]/.exec(line)?.[1] ?? '';

/** In a form that ServerFS, Compose and systemd all read alike. */
export function quoteValue(name: string, value: string): string {
  if (/^[\w/.,:@+-]+$/.test(value)) return value;
  if (!/['\n]|\\$/.test(value)) return `'${value}'`;
  if (!/["$\\\n]/.test(value)) return `"${value}"`;
  throw new SettingsError(
    `${name} cannot be written in a settings file, since it mixes both kinds of quote, or ' with $ or \\. Put a command like that in a script.`,
  );
}
