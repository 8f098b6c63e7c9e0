import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readIfPresent, toByteString } from '../files/ignore/bytes.js';
import { MAX_INDEX_BYTES } from '../files/ignore/tracked-paths.js';
import { compareTrees } from './changes.js';
import { assertConfined } from './confinement.js';
import { cleanMessage, type Draft, writeTree } from './draft.js';
import { refusal } from './errors.js';
import { draftFiles, type RunHooks } from './hooks.js';
import { findCommit, type Session } from './session.js';

/** Lets the hooks refuse a draft, or change its files and its message. */
export async function judgeDraft(
  session: Session,
  draft: Draft,
  runHooks: RunHooks,
): Promise<Draft> {
  const { git, folders } = session;
  const id = randomUUID();
  const files = draftFiles(folders, id);
  const refuse = (detail: string): Error => refusal(session, 'GIT_HOOK_FAILED', detail);
  // A hook can leave a link under either name, which must not be followed outside its sandbox.
  function readBack(path: string, maxBytes: number): Buffer {
    const content = readIfPresent(toByteString(path), { maxBytes, followLink: false });
    if (content) return content;
    throw refuse("has a hook that removed the commit's index or message. Nothing was committed.");
  }

  let message: string;
  try {
    rmSync(files.message, { force: true });
    writeFileSync(files.message, draft.message, { flag: 'wx' });
    writeFileSync(files.index, readFileSync(git.index), { flag: 'wx' });
    const complaint = await runHooks(session.root, { stage: 'commit', draft_id: id });
    if (complaint !== undefined) {
      throw refuse(`has a hook that did not pass, so nothing was committed:\n${complaint}`);
    }
    writeFileSync(git.index, readBack(files.index, MAX_INDEX_BYTES));
    message = await cleanMessage(session, readBack(files.message, 2 ** 20));
  } finally {
    for (const file of Object.values(files)) rmSync(file, { force: true });
  }
  await assertConfined(folders, []);
  if (((await findCommit(session, 'HEAD')) ?? null) !== draft.head.head) {
    throw refusal(session, 'GIT_BUSY', 'got another commit meanwhile. Try again.');
  }

  const tree = await writeTree(session);
  const added = (await compareTrees(session, draft.tree, tree)).map(({ name }) => name);
  const changes = await compareTrees(session, draft.base, tree);
  if (!added.every(session.shows)) {
    throw refuse('has a hook that staged a filtered file. The person at the server must commit.');
  }
  if (changes.length === 0 || message === '') {
    throw refuse('has a hook that left the commit with no change or no message.');
  }
  if (added.length > 0 || message !== draft.message) {
    session.notes.add('A hook changed the files or the message. View "show" has the result.');
  }
  return { ...draft, tree, message, changes, restaged: [...draft.restaged, ...added] };
}
