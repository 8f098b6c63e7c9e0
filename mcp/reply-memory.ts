import { createBudget, type Share } from '../wire/budget.js';

/**
 * Waits until there is room for one reply, and keeps that room until the reply has left the process.
 * `maxBytes` is given for a download, whose reply can be far larger than a page.
 */
export type ReserveReply = (maxBytes?: number) => Promise<Pick<Share, 'resize'>>;

/** Runs the handler of one request. `sent` settles once its reply is written, or cannot be. */
export type WithReplyMemory = <T>(
  sent: Promise<void> | undefined,
  handle: (reserve: ReserveReply) => Promise<T>,
) => Promise<T>;

/** Room for the ten downloads of 8 MiB that the tunnel client can ask for at once. */
const DOWNLOAD_BYTES = 112 * 2 ** 20;
const PAGE_BYTES = 64 * 2 ** 20;
/** What a page counts for until its size is known, which lets 512 reads run at once. */
const USUAL_PAGE_BYTES = 128 * 2 ** 10;

/** Downloads have a budget of their own, so that unread ones do not hold up other calls. */
export function createReplyMemory(): WithReplyMemory {
  const downloads = createBudget(DOWNLOAD_BYTES, tooMany('downloads'));
  const pages = createBudget(PAGE_BYTES, tooMany('reads'));
  return async (sent, handle) => {
    let share: Share | undefined;
    try {
      return await handle(async (maxBytes) => {
        share = await (maxBytes ? downloads.take(maxBytes) : pages.take(USUAL_PAGE_BYTES));
        return share;
      });
    } finally {
      void Promise.resolve(sent).then(() => share?.release());
    }
  };
}

const tooMany = (what: string): string =>
  `too many ${what} are under way, or their clients have not taken the replies. Try again in half a minute.`;
