import { records } from './process.js';
import type { Session } from './session.js';

/** One file of a diff. Names are as git prints them, and differ only in a rename. */
export interface Change {
  readonly letter: string;
  readonly oldName: string;
  readonly name: string;
  readonly oldBlob: string;
  readonly blob: string;
  readonly mode: string;
}

/** Git holds both versions of a file in memory to compare them. */
export const MAX_COMPARED_MIB = 8;

export const diffCommand = (...args: string[]): string[] => [
  '-c',
  `core.bigFileThreshold=${MAX_COMPARED_MIB}m`,
  'diff',
  '--ignore-submodules=dirty',
  ...args,
];

/** What `git diff` finds in the folder, filtered or not. */
export async function readChanges(session: Session, ...args: string[]): Promise<Change[]> {
  const command = diffCommand(...args, '--raw', '-z', '--no-abbrev', ...session.pathspec);
  return parseChanges(await session.git.run(command));
}

/** What differs between two trees, outside the folder too. */
export const compareTrees = async ({ git }: Session, from: string, to: string): Promise<Change[]> =>
  parseChanges(await git.run(['diff-tree', '-r', '--raw', '-z', from, to]));

function parseChanges(output: string): Change[] {
  const fields = records(output).values();
  const changes: Change[] = [];
  for (const field of fields) {
    const [, mode = '', oldBlob = '', blob = '', status = ''] = field.split(' ');
    const oldName = String(fields.next().value);
    const name = status.startsWith('R') ? String(fields.next().value) : oldName;
    changes.push({ letter: status.charAt(0), oldName, name, oldBlob, blob, mode });
  }
  return changes;
}

export interface Version {
  readonly name: string;
  readonly mode: string;
  readonly blob: string;
}

/** The folder's files in our copy of the index or, if one is given, in a commit. */
export async function listFiles(session: Session, commit?: string): Promise<Version[]> {
  const command = commit ? ['ls-tree', '-r', '-z', commit] : ['ls-files', '--stage', '-z'];
  return records(await session.git.run([...command, ...session.pathspec])).map((record) => {
    const tab = record.indexOf('\t');
    const fields = record.slice(0, tab).split(' ');
    return {
      name: record.slice(tab + 1),
      mode: fields[0] ?? '',
      blob: fields[commit ? 2 : 1] ?? '',
    };
  });
}
