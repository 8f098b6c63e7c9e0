import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ByteString, toBuffer, toByteString } from '../../files/ignore/bytes.js';
import { joinPath } from '../../files/path.js';
import { GitExit, records } from '../../git/process.js';
import { ancestorsOf } from '../../history/tree.js';
import { toSystemPath } from '../../linux/names.js';
import { unlessUnreadable } from '../../linux/unless.js';
import { describeConflict } from './describe-conflict.js';
import {
  contentOf,
  fromGitPath,
  GIT_SECONDS,
  type MergeSite,
  quote,
  type Scratch,
  toGitPath,
  withScratch,
} from './scratch-repository.js';
import { fromMergeable } from './utf-16.js';
import { type Conflict, mergeModes, type Side, type Sides, type Version } from './version.js';

/** What the user's repository says on merging, as plain data. */
export interface MergeRules {
  /** Flags for git, such as `-c merge.renames=false`. */
  readonly settings: readonly string[];
  /** The `.gitattributes` of a folder. */
  readonly attributesIn: (folder: string) => Buffer | undefined;
  /** The repository's `info/attributes`. */
  readonly ownAttributes: ByteString;
}

export interface Merged {
  /** Every path of the three sides, and those that a moved folder gives. Undefined is deleted. */
  readonly files: Map<string, Version | undefined>;
  readonly conflicts: Conflict[];
}

/** Merges the three sides in one run of git. */
export function mergeInGit(site: MergeSite, sides: Sides, rules: MergeRules): Promise<Merged> {
  return runMerge(site, sides, rules).catch((error: unknown) => {
    if (!(error instanceof GitExit)) throw error;
    // Git can die when a file follows a moved folder to a name that a folder has.
    const settings = [...rules.settings, '-c', 'merge.directoryRenames=false'];
    return runMerge(site, sides, { ...rules, settings });
  });
}

function runMerge(site: MergeSite, sides: Sides, rules: MergeRules): Promise<Merged> {
  const { base, workdir, task } = sides;
  return withScratch(site, { base, workdir, task }, async (scratch) => {
    writeAttributes(site, scratch, sides, rules);
    const run = (...args: string[]): Promise<ByteString> =>
      scratch.git.run([...rules.settings, ...FIXED, ...args], { seconds: GIT_SECONDS });
    await run('read-tree', 'workdir');
    // This is the merge of `git merge`, which would start a second git and need a checkout.
    const isClean = await run('cherry-pick', '-n', '--strategy=ort', '-Xrenormalize', 'task').then(
      () => true,
      (error: unknown) => {
        if (error instanceof GitExit && error.exitCode === 1) return false;
        throw error;
      },
    );
    const merged = readIndex(site, scratch, sides, await run('ls-files', '--stage', '-z'));
    if (!isClean && merged.conflicts.length === 0) merged.conflicts.push(...findHomeless(sides));
    return merged;
  });
}

const FIXED = ['core.protectNTFS', 'core.safecrlf', 'core.ignorecase'].flatMap((key) => [
  '-c',
  `${key}=false`,
]);

function writeAttributes(
  { objects }: MergeSite,
  { workTree }: Scratch,
  sides: Sides,
  rules: MergeRules,
): void {
  for (const folder of ['', ...ancestorsOf(sides.workdir.keys())]) {
    const attributes = sides.task.has(folder) ? undefined : rules.attributesIn(folder);
    if (!attributes) continue;
    mkdirSync(toSystemPath(join(workTree, folder)), { recursive: true });
    writeFileSync(toSystemPath(join(workTree, joinPath(folder, '.gitattributes'))), attributes);
  }
  // Line endings are converted only where the sides disagree, so a file of CRLF stays one.
  const hasCrlf = (version: Version | undefined): boolean =>
    !version || contentOf(objects, version).includes('\r\n');
  const keepsCrlf = [...sides.workdir.keys()].filter(
    (path) =>
      sides.task.has(path) &&
      [sides.workdir, sides.task, sides.base].every((side) => hasCrlf(side.get(path))),
  );
  const lines = [
    rules.ownAttributes,
    '* -ident !working-tree-encoding',
    ...keepsCrlf.map(
      (path) => `${quote(`/${toGitPath(path).replaceAll(/[\\*?[]/g, '\\$&')}`)} -text`,
    ),
  ];
  mkdirSync(join(workTree, '.git/info'), { recursive: true });
  writeFileSync(join(workTree, '.git/info/attributes'), toBuffer(lines.join('\n')));
}

/** Git moves a file aside, to a name with this ending, if the other side has a folder or a link there. */
const MOVED_ASIDE = /~(?:HEAD|[0-9a-f]+ \(task\))(?:_\d+)?$/;

function readIndex(site: MergeSite, scratch: Scratch, sides: Sides, index: ByteString): Merged {
  const { base, workdir, task } = sides;
  const paths = [base, workdir, task].flatMap((side) => [...side.keys()]);
  const files = new Map<string, Version | undefined>(paths.map((path) => [path, undefined]));
  const unmerged = new Map<string, { stages: (Version | null)[]; isAside: boolean }>();
  const readMerged = (path: string): Buffer =>
    readFileSync(toBuffer(`${toByteString(scratch.workTree)}/${toGitPath(path)}`));

  for (const record of records(index)) {
    const [gitMode = '', id = '', stage] = record.slice(0, record.indexOf('\t')).split(' ');
    const named = fromGitPath(record.slice(record.indexOf('\t') + 1));
    const known = scratch.versions.get(id);
    if (stage === '0') {
      const bytes = known ? undefined : fromMergeable(readMerged(named));
      const content = known ?? { hash: bytes && site.objects.put(bytes), size: bytes?.length ?? 0 };
      files.set(named, toVersion(sides, named, gitMode, content, known));
      continue;
    }
    const path = files.has(named) ? named : named.replace(MOVED_ASIDE, '');
    const found = unmerged.get(path) ?? { stages: [], isAside: false };
    found.stages[Number(stage)] = known ?? null;
    unmerged.set(path, { ...found, isAside: found.isAside || path !== named });
  }
  // Git also lists the old name of a file that both sides moved, where there is nothing to choose.
  const open = [...unmerged].filter(([, { stages }]) => stages.length > 2);
  const conflicts = open.map(([path, found]) =>
    describeConflict(sides, { path, ...found }, () => unlessUnreadable(() => readMerged(path))),
  );
  return { files, conflicts };
}

/** Git knows one permission bit. The others come from the file that is at the path, or came to it. */
function toVersion(
  sides: Sides,
  path: string,
  gitMode: string,
  { hash, size }: Pick<Version, 'hash' | 'size'>,
  origin: Version | undefined,
): Version {
  const kind = gitMode === '120000' ? 'link' : 'file';
  const [base, workdir, task] = [sides.base, sides.workdir, sides.task]
    .map((side) => side.get(path))
    .map((version) => (version?.kind === kind ? version : undefined));
  const model = workdir ?? task ?? origin ?? [...sides.task.values()][0];
  if (!model) throw new Error('git merged a file that no side has');
  let mode = base && workdir && task ? mergeModes(base.mode, workdir.mode, task.mode) : model.mode;
  if (gitMode === '100644' && mode & 0o100) mode &= ~0o111;
  if (gitMode === '100755' && !(mode & 0o100)) mode |= (mode & 0o444) >> 2;
  return { ...model, kind, mode, hash, size };
}

/** Git marks no file when it cannot tell where a folder went. These are new files in such folders. */
function findHomeless({ base, workdir, task }: Sides): Conflict[] {
  const inBase = ancestorsOf(base.keys());
  const cause = 'it is new in a folder that the other side has split up or moved';
  const addedBy = (side: Side, other: Side): [string, Version][] => {
    const stillThere = ancestorsOf(other.keys());
    const isGone = (folder: string): boolean => inBase.has(folder) && !stillThere.has(folder);
    return [...side].filter(([path]) => !base.has(path) && [...ancestorsOf([path])].some(isGone));
  };
  return [
    ...addedBy(task, workdir).map(([path, file]) => ({ path, cause, task: file })),
    ...addedBy(workdir, task).map(([path, file]) => ({ path, cause, workdir: file, task: file })),
  ];
}
