import { resolve } from 'node:path';
import type { SandboxPolicy } from '../contract/policy.js';
import { resolvePath } from './paths.js';
import { givenValues, readSetting, type Sources } from './read-setting.js';
import { SANDBOX } from './table/sandbox.js';

export function readSandbox(root: string, sources: Sources): SandboxPolicy {
  const listOf = (name: Exclude<keyof typeof SANDBOX, 'isOn'>): string[] =>
    givenValues(SANDBOX[name], sources).flatMap(({ value }) => value);
  const toAbsolute = (path: string): string =>
    /^~(?:\/|$)/.test(path) ? resolvePath(path, sources.env) : resolve(root, path);
  return {
    isOn: readSetting(SANDBOX.isOn, sources),
    read: listOf('read').map(toAbsolute),
    write: listOf('write').map(toAbsolute),
    env: listOf('env'),
    exemptCommands: listOf('exemptCommands'),
  };
}
