import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Providers } from '../test/support/providers.js';

/** `claude --print`, from its start to its exit. */
export async function askClaude({ runtimes, agentEnv: env }: Providers, cwd: string, text: string) {
  const running = promisify(execFile)(runtimes.claude.bin, ['--print', '--output-format=json'], {
    cwd,
    env,
  });
  running.child.stdin?.end(text);
  const { subtype, result } = JSON.parse((await running).stdout);
  assert.equal(subtype, 'success');
  return result as string;
}
