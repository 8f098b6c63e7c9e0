import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { valueOf } from './config.js';
import { refusal } from './errors.js';
import { asRecords, records, toText } from './process.js';
import { type Session, someOf } from './session.js';

export interface StatusEntry {
  /** As git prints it. A repository inside this one ends with `/`. */
  readonly name: string;
  readonly kind: 'tracked' | 'untracked' | 'conflict';
  /** Git's letters, with `.` for no change. */
  readonly staged: string;
  readonly unstaged: string;
  /** The id of the staged content. */
  readonly blob?: string;
  /** On disk it is a repository of its own: a submodule, or one that git does not track. */
  readonly isRepository: boolean;
}

export interface Head {
  /** `null` when HEAD is detached. */
  readonly branch: string | null;
  /** `null` before the first commit. */
  readonly head: string | null;
  readonly upstream?: string;
  readonly ahead?: number;
  readonly behind?: number;
  readonly in_progress?: string;
}

export interface Status {
  readonly head: Head;
  /** Every change in the folder, filtered or not. */
  readonly entries: readonly StatusEntry[];
  /** A folder that is ignored as a whole is one name, which ends with `/`. */
  readonly ignored: readonly string[];
}

export async function readStatus(session: Session): Promise<Status> {
  const output = await session.git.run([...STATUS, ...session.pathspec], {
    onWarnings(stderr) {
      if (!stderr.includes('Permission denied')) return;
      session.notes.add("The server's user may not read some files, so changes there are missing.");
    },
  });
  const lines = records(output);
  const header = (key: string): string | undefined =>
    lines
      .find((line) => line.startsWith(`# branch.${key} `))
      ?.split(' ')
      .slice(2)
      .join(' ');
  const [branch = '', head = '', upstream, counts] = ['head', 'oid', 'upstream', 'ab'].map(header);
  const [ahead, behind] = counts?.split(' ').map((count) => Math.abs(Number(count))) ?? [];
  return {
    head: {
      branch: branch === '(detached)' ? null : toText(branch),
      head: head === '(initial)' ? null : head,
      ...(upstream && { upstream: toText(upstream), ahead, behind }),
      in_progress: await findUnfinished(session),
    },
    entries: lines.filter((line) => !/^[#!]/.test(line)).map(parseEntry),
    ignored: lines.filter((line) => line.startsWith('!')).map((line) => line.slice(2)),
  };
}

/** A reftable keeps some of the marks among its refs, where they are no files. */
async function findUnfinished({ git, folders }: Session): Promise<string | undefined> {
  const input = UNFINISHED.map(([mark]) => `${mark}\n`).join('');
  const isReftable = valueOf(git.config.repository, 'extensions.refstorage') === 'reftable';
  const types = isReftable
    ? await git.run(['cat-file', '--batch-check=%(objecttype)'], { input })
    : '';
  return UNFINISHED.find(
    ([mark], n) => existsSync(join(folders.gitDir, mark)) || types.split('\n')[n] === 'commit',
  )?.[1];
}

export function assertNothingUnfinished(session: Session, { in_progress }: Head): void {
  if (!in_progress) return;
  const detail = `has a ${in_progress} in progress, which the person at the server must finish or abort.`;
  throw refusal(session, 'GIT_OPERATION_IN_PROGRESS', detail);
}

export const changeName = (letter: string): string | undefined => CHANGES[letter];

/** Those of `names` that git would pass through a program such as git-lfs, by their paths. */
async function needingFilterProgram(
  session: Session,
  names: readonly string[],
  index?: string,
): Promise<string[]> {
  const { user, repository } = session.git.config;
  const drivers = [...user, ...repository].flatMap(
    ([key]) => /^filter\.(.+)\.\w+$/.exec(key)?.[1] ?? [],
  );
  if (names.length === 0 || drivers.length === 0) return [];
  const command = ['check-attr', ...(index ? ['--cached'] : []), '-z', '--stdin', 'filter'];
  const fields = records(
    await session.git.run(command, {
      input: asRecords(names),
      env: index ? { GIT_INDEX_FILE: index } : {},
    }),
  );
  return names
    .filter((_, n) => drivers.includes(fields[n * 3 + 2] ?? ''))
    .map((name) => session.pathOf(name));
}

/** With an `index`, the attributes are those in it, and not those on disk. */
export async function assertNoFilterProgram(
  session: Session,
  names: readonly string[],
  index?: string,
): Promise<void> {
  const converted = someOf(await needingFilterProgram(session, names, index));
  if (!converted) return;
  const detail = `needs a filter program such as git-lfs, which is never run, for: ${converted}. Nothing was changed.`;
  throw refusal(session, 'GIT_FILTER_REQUIRED', detail);
}

/** Says which of `names` a comparison with the work tree may get wrong. */
export async function noteSkippedFilters(
  session: Session,
  names: readonly string[],
): Promise<void> {
  const converted = await needingFilterProgram(session, names);
  if (converted.length > 0) {
    session.notes.add(
      `A filter program such as git-lfs was not run, so these may only seem changed: ${someOf(converted)}.`,
    );
  }
}

const STATUS = [
  'status',
  '--porcelain=v2',
  '-z',
  '--branch',
  '--untracked-files=all',
  '--ignored=matching',
  '--no-renames',
  '--ignore-submodules=dirty',
];

export const SUBMODULE_MODE = '160000';

const UNFINISHED = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase or am'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
] as const;

const CHANGES: Readonly<Record<string, string>> = {
  A: 'added',
  D: 'deleted',
  M: 'modified',
  R: 'renamed',
  T: 'type_changed',
  U: 'conflict',
};

function parseEntry(line: string): StatusEntry {
  const fields = line.split(' ');
  const nameAfter = (count: number): string => fields.slice(count).join(' ');
  if (fields[0] === '?') {
    const isRepository = line.endsWith('/');
    return { name: nameAfter(1), kind: 'untracked', staged: '.', unstaged: '?', isRepository };
  }
  if (fields[0] === 'u') {
    const isRepository = fields[6] === SUBMODULE_MODE;
    return { name: nameAfter(10), kind: 'conflict', staged: '.', unstaged: 'U', isRepository };
  }
  const [staged = '.', unstaged = '.'] = fields[1] ?? '';
  const isRepository = fields[5] === SUBMODULE_MODE;
  return { name: nameAfter(8), kind: 'tracked', staged, unstaged, blob: fields[7], isRepository };
}
