import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { step } from '../../test/support/model-endpoint.js';
import { logLines } from '../fixtures.js';
import { alternate, type Side, timed } from '../measure.js';
import type { Server } from '../servers.js';
import type { Row } from '../stage.js';
import { amount, type Line, ratioLine, withinLine } from '../table.js';
import {
  countMessages,
  findFiles,
  RARE_NAMES,
  runTask,
  searchRareWord,
  WITH_CODEX,
} from '../work.js';

export const moreFiles: Row = async (stage) => {
  async function serve(count: number) {
    const { folder, rarePaths } = stage.fixtures.tree(count);
    const server = await stage.serverFs(folder);
    const [find, search] = [
      findFiles(server, RARE_NAMES, rarePaths),
      searchRareWord(server, rarePaths),
    ];
    return { server, side: async () => (await find()) + (await search()) };
  }
  const sizes = { large: await serve(20_000), small: await serve(2000) };
  return compare('Find and search in 20,000 files', '2,000 files', sizes);
};

export const largerFile: Row = async (stage) => {
  async function serve(megabytes: number) {
    const { folder, lines } = stage.fixtures.log(megabytes);
    const server = await stage.serverFs(folder);
    const request = { workdir: 'work', path: 'server.log', start_line: lines - 99 };
    const readEnd = timed(
      () => server.call('read_text_file', request),
      ({ content }) => assert.equal(content, logLines(lines - 99, 100)),
    );
    function side() {
      // A new revision makes the server forget where the lines are, so it counts them all again.
      utimesSync(join(folder, 'server.log'), new Date(), new Date());
      return readEnd();
    }
    return { server, side };
  }
  const sizes = { large: await serve(200), small: await serve(20) };
  return compare('Read by line number at the end of 200 MB', '20 MB', sizes);
};

export const moreEvents: Row = async (stage) => {
  async function serve(events: number) {
    const server = await stage.serverFs(stage.fixtures.emptyFolder(), ...WITH_CODEX);
    // A message is two events, its start and its end.
    const notes = Array(events / 2).fill(step.note('.'));
    const side = timed(
      async () => countMessages(server, (await runTask(server, notes)).task_id),
      (count) => assert.equal(count, notes.length + 1),
    );
    return { server, side };
  }
  const sizes = { large: await serve(2000), small: await serve(200) };
  return compare('Run a task of 2,000 events and read them', '200 events', sizes, 3);
};

async function compare(
  work: string,
  against: string,
  { large, small }: Record<'large' | 'small', { server: Server; side: Side }>,
  rounds = 7,
): Promise<Line[]> {
  const times = await alternate({ warmUps: 1, rounds }, large.side, small.side);
  const reference = `${amount(small.server.memory('VmHWM'), 'MB')} (${against})`;
  return [
    ratioLine(work, times, { against, atMost: 12 }),
    withinLine('Peak memory meanwhile', large.server.memory('VmHWM'), {
      atMost: 200,
      unit: 'MB',
      reference,
    }),
  ];
}
