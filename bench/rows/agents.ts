import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { askClaude } from '../direct-claude.js';
import { askCodex, listCodexModels } from '../direct-codex.js';
import { alternate, type Side, timed } from '../measure.js';
import type { Row } from '../stage.js';
import { type Line, ratioLine } from '../table.js';
import { ANSWER, assertAnswered, promptFor, runTask, WITH_CODEX } from '../work.js';

const AGENTS = [
  { runtime: 'codex', title: 'Codex', ask: askCodex, rounds: 21 },
  { runtime: 'claude', title: 'Claude Code', ask: askClaude, rounds: 15 },
];

/** ServerFS starts its next guard after a call. Without a pause, the other side would pay for it. */
const PAUSE_MS = 150;

const alternateWithPauses = (rounds: number, ours: Side, theirs: Side) =>
  alternate(
    { warmUps: 1, rounds },
    () => setTimeout(PAUSE_MS).then(ours),
    () => setTimeout(PAUSE_MS).then(theirs),
  );

export const submit: Row = async (stage) => {
  const lines: Line[] = [];
  for (const { runtime, title, ask, rounds } of AGENTS) {
    const folder = stage.fixtures.emptyFolder();
    const ours = await stage.serverFs(folder, '--write', '--agents', runtime);
    const user = stage.newUser();
    const times = await alternateWithPauses(
      rounds,
      timed(() => runTask(ours, [], { runtime }), assertAnswered),
      timed(
        () => ask(user, folder, promptFor([])),
        (answer) => assert.equal(answer, ANSWER),
      ),
    );
    lines.push(ratioLine('Submit to result', times, { against: `${title} alone`, atMost: 1.25 }));
  }
  return lines;
};

export const discovery: Row = async (stage) => {
  const ours = await stage.serverFs(stage.fixtures.emptyFolder(), ...WITH_CODEX);
  const user = stage.newUser();
  const expected = await listCodexModels(user);
  assert.notDeepEqual(expected, []);
  const times = await alternateWithPauses(
    9,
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
  return [ratioLine('List the models', times, { against: 'Codex alone', atMost: 1.25 })];
};

/** What the Bridge does unasked should cost no more than a chat that does it with no delay. */
export const queue: Row = async (stage) => {
  const flags = [...WITH_CODEX, '--extras', '--command=pass=true'];
  const server = await stage.serverFs(stage.fixtures.emptyFolder(), ...flags);
  const { call } = server;
  const queued = { runtime: 'codex', workdir: 'work', prompt: promptFor([]), queue: true };
  const inQueue = timed(async () => {
    await call('submit_agent_task', queued);
    await call('submit_agent_task', queued);
    return runTask(server, [], queued);
  }, assertAnswered);
  const inTurn = timed(async () => {
    await runTask(server);
    await runTask(server);
    return runTask(server);
  }, assertAnswered);
  const checked = timed(
    () => runTask(server, [], { check: 'pass' }),
    ({ check }) => assert(check.passed),
  );
  const thenCommand = timed(
    () => runTask(server).then(() => call('run_command', { workdir: 'work', name: 'pass' })),
    ({ exit_code }) => assert.equal(exit_code, 0),
  );
  return [
    ratioLine('Three queued tasks', await alternateWithPauses(3, inQueue, inTurn), {
      against: 'one by one',
      atMost: 1.25,
    }),
    ratioLine('A task with a check', await alternateWithPauses(5, checked, thenCommand), {
      against: 'a task, then a command',
      atMost: 1.25,
    }),
  ];
};
