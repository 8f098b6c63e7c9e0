import { expect, test, vi } from 'vitest';
import { askVersion, setUp } from '../harness.js';

const loads = vi.hoisted(() => [] as string[]);

vi.mock('@qoder-ai/qoder-agent-sdk', () => {
  loads.push('qoder');
  throw new Error('Cannot find package');
});

test('an SDK loads on first use, and if it is missing, only its own runtime says so', async () => {
  const [qoder, codex] = [await setUp('qoder'), await setUp('codex')];
  expect(await codex.runtime.probe(askVersion)).toMatchObject({ available: true });
  expect(loads).toEqual([]);

  const remedy = expect.stringMatching(/qoder-agent-sdk.* Install ServerFS again/);
  expect(await qoder.runtime.probe(askVersion)).toEqual({
    available: false,
    missing: true,
    detail: remedy,
  });
  await expect(qoder.run('Hello.')).rejects.toMatchObject({
    code: 'AGENT_RUNTIME_UNAVAILABLE',
    message: remedy,
  });
});
