import { expect, test } from 'vitest';
import { findTaskId } from '../../../cli/tasks/find-task.js';
import type { Bridge } from '../../../contract/bridge.js';

// Real ids are random, so only chosen ones are sure to share a prefix.
const IDS = ['ab1', 'ab2', 'c'].map((start) => `agt_${start.padEnd(24, '0')}`);
const bridge = {
  call: async (_method: string, { id_prefix }: { id_prefix: string }) => ({
    tasks: IDS.filter((id) => id.startsWith(id_prefix)).map((task_id) => ({
      task_id,
      status: 'running',
    })),
    next_cursor: null,
  }),
} as Bridge;

test.each(['ab2', 'agt_ab2', ' AGT_AB20\r'])('%j finds its task', async (typed) => {
  expect(await findTaskId(bridge, typed)).toBe(IDS[1]);
});

test('an ambiguous prefix names the tasks that it fits', async () => {
  await expect(findTaskId(bridge, 'ab')).rejects.toThrow(
    `${IDS[0]} (running), ${IDS[1]} (running)`,
  );
});

test.each(['', 'agt_', '%', 'd'])('%j finds none', async (typed) => {
  await expect(findTaskId(bridge, typed)).rejects.toMatchObject({ code: 'AGENT_TASK_NOT_FOUND' });
});
