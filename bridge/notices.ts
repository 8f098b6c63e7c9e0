import { systemCodeOf } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import type { TaskStatus } from '../contract/tasks.js';

/** All that a notice may say. Whoever knows the address can read it, so it has no content. */
export interface Notice {
  readonly task_id: string;
  readonly runtime: string;
  readonly workdir_alias: string;
  readonly status: TaskStatus;
}

/** Tells the owner that a task needs an answer or has ended. It never waits, and never throws. */
export type SendNotice = (notice: Notice) => void;

const TIMEOUT_MS = 10_000;
const MAX_UNDER_WAY = 16;

/** The words of the title, and the ntfy tag that shows as an emoji before it. */
const WORDING: Partial<Record<TaskStatus, readonly [words: string, tag: string]>> = {
  waiting_for_approval: ['needs an approval', 'raised_hand'],
  waiting_for_question: ['has a question', 'question'],
  succeeded: ['succeeded', 'white_check_mark'],
  failed: ['failed', 'x'],
  cancelled: ['was cancelled', 'no_entry_sign'],
  interrupted: ['was interrupted', 'warning'],
};

/** The link holds no secret: the console asks for its login. */
export const linkTo = (consoleUrl: string, taskId: string): string =>
  `${consoleUrl}#task/${taskId}`;

export function createNotices(
  address: string | undefined,
  log: Log,
  consoleUrl?: string,
): SendNotice {
  let underWay = 0;
  return (notice) => {
    if (address === undefined) return;
    // The address is a secret, and an error's own message may quote it.
    const fail = (cause: string): void =>
      log.warn('notice_failed', { task_id: notice.task_id, cause });
    if (underWay >= MAX_UNDER_WAY) return fail('too many notices are under way');
    underWay += 1;
    void post(address, notice, consoleUrl)
      .then(({ ok, status }) => ok || fail(`status ${status}`))
      .catch((error: unknown) => fail(causeOf(error)))
      .finally(() => (underWay -= 1));
  };
}

async function post(address: string, notice: Notice, consoleUrl?: string): Promise<Response> {
  const { task_id, workdir_alias, status } = notice;
  const [words, tag] = WORDING[status] ?? [status, 'information_source'];
  const url = new URL(address);
  const headers = {
    Title: `A task in ${workdir_alias} ${words}`,
    Tags: tag,
    Priority: status.startsWith('waiting') ? 'high' : 'default',
    ...(consoleUrl && { Click: linkTo(consoleUrl, task_id) }),
    ...takeLogin(url),
  };
  const response = await fetch(url, {
    method: 'POST',
    headers,
    body: `Task ${task_id} in ${workdir_alias}: ${status}`,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  return response;
}

/** `fetch` refuses a URL with a login in it, so that moves to a header. */
function takeLogin(url: URL): { Authorization?: string } {
  if (url.username === '' && url.password === '') return {};
  const login = [url.username, url.password].map((part) => decodeURIComponent(part)).join(':');
  url.username = '';
  url.password = '';
  return { Authorization: `Basic ${Buffer.from(login).toString('base64')}` };
}

const causeOf = (error: unknown): string =>
  error instanceof Error ? (systemCodeOf(error.cause) ?? error.name) : 'unknown';
