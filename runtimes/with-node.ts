import { createReadStream } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Environment } from '../contract/environment.js';
import { findExecutable } from './create-probe.js';

const NODE_SCRIPT = /^#!.*\benv\s.*\bnode\b/;

/**
 * npm installs most agents as scripts that look for `node` on the PATH, and a desktop client's PATH
 * often has none. Such an agent gets the folder of the Node that runs ServerFS, after all others.
 */
export async function withNode(bin: string, env: Environment): Promise<Environment> {
  const script = findExecutable(bin, env);
  if (!script || findExecutable('node', env)) return env;
  // If the file cannot be read, the probe reports that it cannot be started.
  const start = await text(createReadStream(script.file, { end: 255 })).catch(() => '');
  if (!NODE_SCRIPT.test(start)) return env;
  return { ...env, PATH: [env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter) };
}
