import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { step } from '../../test/support/model-endpoint.js';
import { alternate, percentile, type Side } from '../measure.js';
import type { Row } from '../stage.js';
import { ratioLine } from '../table.js';
import { countMessages, readSmallFile, runTask, searchRareWord, WITH_CODEX } from '../work.js';

const TASKS = ['one', 'two', 'three', 'four'];
const ROUNDS = { warmUps: 1, rounds: 5 };
const MESSAGES_PER_TURN = 50;
/** 25 messages, which is 50 events, a second for each task. */
const MESSAGE_GAP_MS = 40;
/** Reads sent back to back would crowd into the quiet moments, and hide the stalls. */
const READ_GAP_MS = 2;

export const busy: Row = async (stage) => {
  const { fixtures, endpoint } = stage;
  const { folder, rarePaths } = fixtures.tree(20_000);
  const workdirs = [`tree=${folder}`, ...TASKS.map((name) => `${name}=${fixtures.emptyFolder()}`)];
  const server = await stage.serverFs(fixtures.small(), ...workdirs, ...WITH_CODEX);
  // Its reads share the machine and the client with the load, and nothing else.
  const bystander = await stage.serverFs(fixtures.small());
  const search = searchRareWord(server, rarePaths, 'tree');

  // The model sends each task one message whenever a gate opens. The last gate ends the tasks.
  const messages = 2 * MESSAGES_PER_TURN * (ROUNDS.warmUps + ROUNDS.rounds);
  const gates = Array.from({ length: messages }, () => endpoint.gate());
  const end = endpoint.gate();
  const steps = [...gates.flatMap((gate) => [gate.step, step.note('.')]), end.step];
  const tasks = Promise.all(TASKS.map((workdir) => runTask(server, steps, { workdir })));
  await Promise.race([tasks, endpoint.request(() => endpoint.requests.length === TASKS.length)]);

  async function stream() {
    for (const gate of gates.splice(0, MESSAGES_PER_TURN)) {
      gate.release();
      await setTimeout(MESSAGE_GAP_MS);
    }
  }

  async function whileBusy(read: Side) {
    const streaming = stream();
    const [p99] = await Promise.all([p99During(streaming, read), repeatDuring(streaming, search)]);
    return p99;
  }

  const whileIdle = (read: Side) => p99During(setTimeout(MESSAGES_PER_TURN * MESSAGE_GAP_MS), read);
  const compare = (read: Side) =>
    alternate(
      ROUNDS,
      () => whileBusy(read),
      () => whileIdle(read),
    );
  const times = await compare(readSmallFile(server));
  const floor = await compare(readSmallFile(bystander));
  end.release();
  for (const { task_id } of await tasks) {
    assert.equal(await countMessages(server, task_id), messages + 1);
  }
  const target = { against: 'idle', atMost: 5 };
  return [
    ratioLine('p99 of a small read beside four tasks and a search', times, target),
    ratioLine('The same of a second server that has no other work', floor, target),
  ];
};

async function p99During(period: Promise<void>, read: Side) {
  const pacedRead = () => setTimeout(READ_GAP_MS).then(read);
  return percentile(await repeatDuring(period, pacedRead), 99);
}

async function repeatDuring(period: Promise<void>, side: Side) {
  let isOver = false;
  void period.then(() => {
    isOver = true;
  });
  const figures: number[] = [];
  while (!isOver) figures.push(await side());
  return figures;
}
