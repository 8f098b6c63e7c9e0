// A task can make a repository with any remote, and a push carries the user's logins. So nothing
// in a workdir is proof of where pushes may go: that is noted once, in the state folder.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { walk } from '../files/walk.js';
import { writeWhole } from '../linux/write-whole.js';
import type { Folder } from '../settings/settings.js';
import { remotesOf } from './config.js';
import { refusal } from './errors.js';
import { type Session, withSession } from './session.js';

/** How many folders below a workdir's root its repositories are looked for. */
const MAX_DEPTH = 3;

/** Notes the push URLs of a folder's repositories, the first time that it is served with pushing. */
export async function noteDestinations(stateDir: string, folder: Folder): Promise<void> {
  const file = noteOf(stateDir, folder);
  if (existsSync(file)) return;
  const roots = new Set(['']);
  await walk(folder.root, {
    select({ name, type, path }, directory) {
      if (name === '.git') roots.add(directory.path);
      return type === 'directory' && name !== '.git' && path.split('/').length <= MAX_DEPTH;
    },
  });
  const urls: string[] = [];
  for (const root of roots) {
    // A folder that the git tools cannot use has nothing to push.
    await withSession(folder, root, undefined, async (session) => {
      for (const remote of remotesOf(session.git.config)) {
        urls.push(...(await pushUrlsOf(session, remote)));
      }
      return {};
    }).catch(() => {});
  }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  await writeWhole(file, urls.map(digestOf).join('\n'));
}

/** Refuses a remote with a URL that is neither noted nor named in the user's own config. */
export async function assertDestination(
  session: Session,
  stateDir: string,
  remote: string,
): Promise<void> {
  const file = noteOf(stateDir, session.folder);
  const allowed = new Set(existsSync(file) ? readFileSync(file, 'utf8').split('\n') : []);
  for (const [key, url] of session.git.config.user) {
    if (key === 'serverfs.pushurl') allowed.add(digestOf(url));
  }
  if ((await pushUrlsOf(session, remote)).every((url) => allowed.has(digestOf(url)))) return;
  const detail = `was not pushed: ${remote} has a URL that the workdir did not have when pushing was turned on. The person at the server can check it with \`git remote -v\`, and allow it with \`git config --global --add serverfs.pushUrl URL\`.`;
  throw refusal(session, 'GIT_PUSH_FAILED', detail);
}

/** Where git would connect, after `pushUrl` and `insteadOf`. */
async function pushUrlsOf({ git }: Session, remote: string): Promise<string[]> {
  const command = ['remote', 'get-url', '--push', '--all', '--', remote];
  return (await git.run(command, { usesLogins: true })).split('\n').slice(0, -1);
}

const noteOf = (stateDir: string, { root }: Folder): string =>
  join(stateDir, 'push-urls', digestOf(root));

/** A URL may hold a password, so it is not stored. */
const digestOf = (text: string): string => hash('sha256', text);
