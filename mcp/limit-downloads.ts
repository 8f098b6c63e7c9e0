import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ServerFsError } from '../contract/errors.js';

/** How many bytes of replies a transport holds that its clients have not taken yet. */
export type UnsentBytes = () => number;

/** Room for the ten downloads of 8 MiB that the tunnel client can ask for at once. */
const MAX_UNSENT_BYTES = 112 * 2 ** 20;
const MAX_STALL_MS = 3000;

const inTurn = pLimit(2);
let lastStart = 0;

/** Runs a download once there is room for its reply, which is far larger than any other. */
export const whenThereIsRoom = <T>(
  unsent: UnsentBytes,
  download: () => T | Promise<T>,
): Promise<T> =>
  inTurn(async () => {
    while (unsent() > MAX_UNSENT_BYTES) {
      if (performance.now() - lastStart > MAX_STALL_MS) {
        const detail =
          'clients have not taken their earlier downloads. Try again in half a minute.';
        throw new ServerFsError('RESOURCE_EXHAUSTED', detail);
      }
      await setTimeout(20);
    }
    lastStart = performance.now();
    return download();
  });
