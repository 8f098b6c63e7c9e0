import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { startAgentServer } from './agent-server.js';

test.each(['codex', 'claude'] as const)(
  'when there is no room for the marker, a %s task says so and leaves the workdir free',
  async (runtime) => {
    const { run, call, stateDir } = await startAgentServer(runtime);
    symlinkSync('/dev/full', join(stateDir, 'locks/active/01.tmp'));
    expect(await run([step.say('never')])).toMatchObject({
      status: 'failed',
      error_message: expect.stringMatching(/could not be started \(ENOSPC\)\. A disk .* is full/),
    });
    await call('create_text_file', { workdir: 'app', path: 'after.txt', content: '' });
  },
);
