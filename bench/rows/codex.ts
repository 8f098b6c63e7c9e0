import assert from 'node:assert/strict';
import { askCodex, listCodexModels } from '../direct-codex.js';
import { alternate, timed } from '../measure.js';
import type { Row } from '../stage.js';
import { ratioLine } from '../table.js';
import { ANSWER, assertAnswered, promptFor, runTask, WITH_CODEX } from '../work.js';

const ROUNDS = { warmUps: 2, rounds: 15 };
const TARGET = { against: 'Codex alone', atMost: 1.3 };

export const submit: Row = async (stage) => {
  const folder = stage.fixtures.emptyFolder();
  const ours = await stage.serverFs(folder, ...WITH_CODEX);
  const user = stage.newUser();
  const times = await alternate(
    ROUNDS,
    timed(() => runTask(ours), assertAnswered),
    timed(
      () => askCodex(user, folder, promptFor([])),
      (answer) => assert.equal(answer, ANSWER),
    ),
  );
  return [ratioLine('Submit to result', times, TARGET)];
};

export const discovery: Row = async (stage) => {
  const ours = await stage.serverFs(stage.fixtures.emptyFolder(), ...WITH_CODEX);
  const user = stage.newUser();
  const expected = await listCodexModels(user);
  assert.notDeepEqual(expected, []);
  const times = await alternate(
    ROUNDS,
    timed(
      () => ours.call('list_agent_models', { runtime: 'codex' }),
      ({ models }) =>
        assert.deepEqual(
          models.map(({ id }) => id),
          expected,
        ),
    ),
    timed(
      () => listCodexModels(user),
      (ids) => assert.deepEqual(ids, expected),
    ),
  );
  return [ratioLine('List the models', times, TARGET)];
};
