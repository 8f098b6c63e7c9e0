import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import type Dotenv from 'dotenv';
import { resolvePath } from './paths.js';
import type { Environment } from './settings.js';
import { SettingsError } from './settings-error.js';
import { readSettingsFile } from './settings-file.js';
import { hasOurPrefix } from './variables.js';

/** The process's variables laid over those of `--env-file`. An empty variable counts as unset. */
export function readEnvironment(envFile?: string, own: Environment = process.env): Environment {
  const merged = { ...own };
  if (envFile === undefined) return merged;
  for (const [name, value] of readEnvFile(resolvePath(envFile, own))) {
    if (!merged[name]?.trim()) merged[name] = value;
  }
  return merged;
}

/** Agents get the user's own variables, but none of ServerFS's or the tunnel's, which hold keys. */
export const environmentForAgents = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(
      ([name]) => !hasOurPrefix(name) && !TUNNEL.test(name) && !SHELL_PLACE.test(name),
    ),
  );

const TUNNEL = /^(?:CONTROL_PLANE_|MCP_(?:DISCOVERY_)?EXTRA_HEADERS$)/;

/** A shell would print this spelling of the workdir, which masking does not know. */
const SHELL_PLACE = /^(?:OLD)?PWD$/;

function readEnvFile(file: string): [string, string][] {
  const text = readSettingsFile('--env-file', file);
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const fault = faultIn(line);
    if (fault) throw new SettingsError(`--env-file ${file}, line ${index + 1}: ${fault}`);
  }
  // Most starts have no file, and should not pay for the parser.
  const dotenv = createRequire(import.meta.url)('dotenv') as typeof Dotenv;
  return Object.entries(dotenv.parse(text)).map(([name, value]) => [
    name,
    isRelativePath(name, value.trim()) ? resolve(dirname(file), value.trim()) : value,
  ]);
}

/** Finds the lines of ours that dotenv would skip, or read otherwise than Compose does. */
function faultIn(line: string): string | undefined {
  const [, name = '', rest = ''] = /^\s*(?:export\s+)?(\w+)\s*(.*)$/.exec(line) ?? [];
  if (!hasOurPrefix(name.toUpperCase())) return undefined;
  if (name !== name.toUpperCase()) return `write ${name} in capitals.`;
  if (!/^(?:=|:\s)/.test(rest)) return `write ${name}=VALUE.`;

  const value = rest.slice(1).trim();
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

/** Compose takes such a path from the file's folder, so both then mean the same place. */
function isRelativePath(name: string, value: string): boolean {
  if (!hasOurPrefix(name) || !/^[^/~]/.test(value)) return false;
  return name.endsWith('_BIN') ? value.includes('/') : /_(?:PATH|DIR|HOME|SOCKET)$/.test(name);
}
