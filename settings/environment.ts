import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import type Dotenv from 'dotenv';
import type { Environment } from '../contract/environment.js';
import { assertEnvFile } from './assert-env-file.js';
import { resolvePath } from './paths.js';
import { readSettingsFile } from './settings-file.js';
import { hasOurPrefix } from './variables.js';

/** The variables of the process and of `--env-file`. The process's own win, unless they are empty. */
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
      ([name]) => !hasOurPrefix(name) && !TUNNEL.test(name) && !CURRENT_FOLDER.test(name),
    ),
  );

const TUNNEL = /^(?:CONTROL_PLANE_|MCP_(?:DISCOVERY_)?EXTRA_HEADERS$)/;

/** These may name a workdir through a symbolic link. A shell would print that path, and it would not be masked. */
const CURRENT_FOLDER = /^(?:OLD)?PWD$/;

function readEnvFile(file: string): [string, string][] {
  const text = readSettingsFile('--env-file', file);
  assertEnvFile(file, text);
  // Loaded only here, so that start-up without a file is faster.
  const dotenv = createRequire(import.meta.url)('dotenv') as typeof Dotenv;
  return Object.entries(dotenv.parse(text)).map(([name, value]) => [
    name,
    isRelativePath(name, value.trim()) ? resolve(dirname(file), value.trim()) : value,
  ]);
}

/** Compose resolves such a path from the file's folder, so ServerFS does the same. */
function isRelativePath(name: string, value: string): boolean {
  if (!hasOurPrefix(name) || !/^[^/~]/.test(value)) return false;
  return name.endsWith('_BIN') ? value.includes('/') : /_(?:PATH|DIR|HOME|SOCKET)$/.test(name);
}
