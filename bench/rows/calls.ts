import { counting, JOB_FLAGS, JOBS, prepareJob } from '../jobs.js';
import type { Row } from '../stage.js';
import type { Line } from '../table.js';

const describe = ({ calls, bytes }) =>
  `${calls} ${calls === 1 ? 'call' : 'calls'}, ${bytes.toLocaleString('en')} bytes`;

/** Counts what each everyday job costs a chat. Nothing is timed. */
export const calls: Row = async (stage) => {
  const lines: Line[] = [];
  for (const job of JOBS) {
    const [folder, peersFolder] = [stage.fixtures.emptyFolder(), stage.fixtures.emptyFolder()];
    const server = await stage.serverFs(folder, ...JOB_FLAGS);
    prepareJob(folder, server.home);
    const ours = counting(server.call);
    await job.ours(ours.call, folder, server.call);

    let reference = 'the peer cannot';
    if (job.peer) {
      const peerServer = await stage.peer(peersFolder);
      prepareJob(peersFolder, peerServer.home);
      const peer = counting(peerServer.call);
      await job.peer(peer.call, peersFolder);
      reference = `${describe(peer.used)} (peer)`;
    }
    const unit = job.atMost.bytes ? 'bytes' : 'calls';
    lines.push({
      work: job.work,
      ours: describe(ours.used),
      reference,
      result: `${ours.used[unit]}`,
      target: `≤ ${job.atMost[unit]} ${unit}`,
      holds: ours.used[unit] <= job.atMost[unit]!,
    });
  }
  return lines;
};
