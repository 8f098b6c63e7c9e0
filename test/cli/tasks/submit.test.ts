import { expect, test } from 'vitest';
import { bridgeSite } from '../../support/bridge-site.js';
import { script, step } from '../../support/model-endpoint.js';

test('a script chains a checked task and a review, and reads the verdict', async () => {
  const site = await bridgeSite();
  await site.startBridge([...site.args, '--extras', '--command', 'test=test -e fixed']);
  const tasks = (...args: string[]) => site.run('tasks', ...args, '--state-dir', site.stateDir);
  const submit = (...args: string[]) =>
    tasks('submit', '--workdir', 'app', '--runtime', 'codex', ...args);

  const work = script(step.escalate('echo yes > fixed'), step.say('Done.'));
  const id = (await submit('--unattended', '--check', 'test', work)).stdout.trim();
  const reading = script(step.shell('cat fixed'), step.say('{result}'));
  const review = await submit('--review', '--after', id.slice(0, 12), '--follow', reading);
  expect(review).toMatchObject({ code: 0, stdout: expect.stringMatching(/Result [^]*yes/) });
  expect((await tasks('show', id)).stdout).toMatch(
    /Check +test: passed\nChanged +1 file, \+1 -0\n +fixed/,
  );
  expect((await tasks('list')).stdout).toMatch(/ passed +1 /);
  expect(await submit('--check', 'lint', 'Go.')).toMatchObject({
    code: 1,
    lines: [expect.stringContaining('"lint"')],
  });
});
