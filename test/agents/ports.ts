import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

const LISTENING = '0A';

/** Every TCP socket of this machine that takes connections. */
export const listeningSockets = () =>
  ['tcp', 'tcp6']
    .flatMap((table) => orNothing(() => readFileSync(`/proc/net/${table}`, 'utf8').split('\n')))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING)
    .map((fields) => ({ port: Number.parseInt(fields[1]!.split(':')[1]!, 16), inode: fields[9] }));

/** Those that one of these processes holds. */
export function socketsOf(pids: number[]) {
  const held = pids.flatMap((pid) =>
    orNothing(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) =>
      orNothing(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]),
    ),
  );
  return listeningSockets().filter(({ inode }) => held.includes(`socket:[${inode}]`));
}

/** A process may end, or close a file, while it is being read. */
function orNothing(read: () => string[]) {
  try {
    return read();
  } catch {
    return [];
  }
}
