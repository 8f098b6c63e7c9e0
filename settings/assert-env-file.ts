import { SettingsError } from './settings-error.js';
import { hasOurPrefix } from './variables.js';

/** Refuses a line that dotenv would skip, and a ServerFS variable that dotenv and Compose read differently. */
export function assertEnvFile(file: string, text: string): void {
  // Another program's value, such as a certificate, may go on over several lines.
  const flattened = text
    .replace(/\r\n?/g, '\n')
    .replace(QUOTED, (whole, name: string) =>
      hasOurPrefix(name.toUpperCase()) ? whole : `${name}=${whole.replace(/[^\n]/g, '')}`,
    );
  for (const [index, line] of flattened.split('\n').entries()) {
    const problem = problemInLine(line.trim());
    if (problem) throw new SettingsError(`--env-file ${file}, line ${index + 1}: ${problem}`);
  }
}

const QUOTED = /^[ \t]*(?:export +)?([\w.-]+) *= *(?:"(?:\\.|[^"\\])*"|'[^']*')/gms;
const ASSIGNS = /^(?:\s*=|:\s)/;

function problemInLine(line: string): string | undefined {
  if (line === '' || line.startsWith('#')) return undefined;
  const [, name = '', rest = ''] = /^(?:export\s+)?([\w.-]*)(.*)$/s.exec(line) ?? [];
  if (hasOurPrefix(name.toUpperCase())) return problemInOurVariable(name, rest);
  // In Compose, a name without a value passes on the shell's variable, which we already have.
  const isValid = name !== '' && (ASSIGNS.test(rest) || /^[A-Z][A-Z\d_]*$/.test(line));
  return isValid ? undefined : 'write NAME=VALUE on one line, or begin a comment with #.';
}

function problemInOurVariable(name: string, rest: string): string | undefined {
  if (name !== name.toUpperCase()) return `write ${name} in capitals.`;
  if (!ASSIGNS.test(rest)) return `write ${name}=VALUE.`;

  const value = rest.replace(ASSIGNS, '').trim();
  const [, quote, quoted] = /^(["'])(?:(.*?)(?<!\\)\1)?/.exec(value) ?? [];
  if (quote && quoted === undefined) return `close the quote in the value of ${name}.`;
  if (quote === "'") return undefined;
  if (!quote && /^[^#]*[^\s#]#/.test(value))
    return `put quotes around the value of ${name}, as it holds a #.`;
  if (/\$[{A-Za-z_]/.test(quoted ?? value.replace(/#.*/, ''))) {
    return `${name} refers to another variable, which is not expanded. Write the value out, or use single quotes for a literal $.`;
  }
  return undefined;
}
