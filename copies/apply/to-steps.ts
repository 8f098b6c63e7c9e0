// From the files that a merge gives to the steps that write them, with their folders and owners.

import { constants } from 'node:fs';
import { parentOf } from '../../files/path.js';
import {
  ancestorsOf,
  type Entry,
  hasSameAttributes,
  isDirectory,
  type Step,
} from '../../history/tree.js';
import { NO_STATUS } from '../../linux/status.js';
import { KINDS_DIFFER } from '../merge/describe-conflict.js';
import type { Merged } from '../merge/merge-in-git.js';
import { asVersion, type Conflict, isSame, mergeModes } from '../merge/version.js';
import type { WorkdirView } from './workdir-view.js';

type Files = Merged['files'];

const arrivingIn = (files: Files): string[] =>
  [...files].flatMap(([path, version]) => (version ? path : []));

/** What git could not see, as it is ignored or not a file, and stands where a merged file must go. */
export async function findObstacles(
  workdir: WorkdirView,
  files: Files,
  known: ReadonlySet<string>,
): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  const stays = (path: string, entry: Entry | undefined): boolean =>
    entry !== undefined && !isDirectory(entry) && !(files.has(path) && !files.get(path));
  for (const path of ancestorsOf(arrivingIn(files))) {
    if (!stays(path, workdir.at(path))) continue;
    await workdir.read([path]);
    const there = asVersion(workdir.at(path));
    conflicts.push({ path, cause: KINDS_DIFFER, hasFolder: true, workdir: there });
  }
  for (const path of arrivingIn(files)) {
    const [there, task] = [workdir.at(path), files.get(path)];
    if (isDirectory(there)) {
      const isOccupied = [...(await workdir.allAt(path))].some(([inner, entry]) =>
        stays(inner, entry),
      );
      if (isOccupied) conflicts.push({ path, cause: KINDS_DIFFER, hasFolder: true, task });
    } else if (there && !known.has(path)) {
      await workdir.read([path]);
      const cause = 'a moved file would take the place of one that git ignores';
      conflicts.push({ path, cause, workdir: asVersion(workdir.at(path)), task });
    }
  }
  return conflicts;
}

/** Whatever is in the way of a file goes, so every obstacle must have been settled. */
export async function toSteps(
  workdir: WorkdirView,
  files: Files,
  taskSteps: readonly Step[],
): Promise<Step[]> {
  const steps = new Map<string, Step>();
  const change = (path: string, after: Entry | undefined): void => {
    const before = workdir.at(path);
    steps.set(path, { path, before, after: after && { ...after, ...ownerFor(workdir, path) } });
  };
  await workdir.read([...files.keys()].filter((path) => asVersion(workdir.at(path))));

  for (const [path, version] of files) {
    const there = workdir.at(path);
    if (version && isDirectory(there)) {
      for (const [inner, before] of await workdir.allAt(path))
        steps.set(inner, { path: inner, before });
    }
    if (version ? !isSame(there, version) : asVersion(there)) change(path, version);
  }

  const ofTask = new Map(taskSteps.map((step) => [step.path, step]));
  const filled = ancestorsOf(taskSteps.filter(({ after }) => after).map(({ path }) => path));
  const isNewAndEmpty = ({ path, before, after }: Step): boolean =>
    isDirectory(after) && !after?.skipped && !isDirectory(before) && !filled.has(path);
  const empty = taskSteps
    .filter(isNewAndEmpty)
    .map(({ path }) => path)
    .filter((path) =>
      [path, ...ancestorsOf([path])].every(
        (at) => !(files.has(at) ? files.get(at) : asVersion(workdir.at(at))),
      ),
    );
  const needed = new Set([...empty, ...ancestorsOf([...arrivingIn(files), ...empty])]);
  for (const path of needed) {
    const made = ofTask.get(path)?.after;
    if (!isDirectory(workdir.at(path))) change(path, made && isDirectory(made) ? made : NEW_FOLDER);
  }

  // The write leaves a deleted folder that holds anything else.
  for (const { path, before, after } of taskSteps) {
    const there = workdir.at(path);
    if (steps.has(path) || !before || !there || !isDirectory(before) || !isDirectory(there))
      continue;
    if (after && isDirectory(after))
      change(path, { ...there, mode: mergeModes(before.mode, there.mode, after.mode) });
    else if (!needed.has(path)) change(path, undefined);
  }
  // A move may empty a folder that the task never had.
  const moved = [...files.keys()].filter((path) => !files.get(path) && !ofTask.has(path));
  for (const path of ancestorsOf(moved.filter((each) => steps.has(each)))) {
    if (!steps.has(path) && !needed.has(path) && !ofTask.has(path)) change(path, undefined);
  }

  const marked = taskSteps.filter(
    ({ path, before, after }) =>
      before?.kind === after?.kind &&
      workdir.at(path)?.kind === after?.kind &&
      !hasSameAttributes(before, after),
  );
  await workdir.read(marked.filter(({ after }) => asVersion(after)).map(({ path }) => path));
  for (const step of marked) {
    const { path } = step;
    const { before, after } = steps.get(path) ?? {
      before: workdir.at(path),
      after: workdir.at(path),
    };
    const attributes = mergeAttributes(before, step);
    if (after) steps.set(path, { path, before, after: { ...after, attributes } });
  }
  return [...steps.values()];
}

/** The workdir's attributes, with each one that the task set or removed. */
function mergeAttributes(there: Entry | undefined, { before, after }: Step): Entry['attributes'] {
  const [old = {}, now = {}] = [before?.attributes, after?.attributes];
  const isChanged = ([name]: [string, string]): boolean => old[name] !== now[name];
  const merged = [
    ...Object.entries(there?.attributes ?? {}).filter((each) => !isChanged(each)),
    ...Object.entries(now).filter(isChanged),
  ];
  return merged.length > 0 ? Object.fromEntries(merged) : undefined;
}

const NEW_FOLDER: Entry = { ...NO_STATUS, kind: 'directory', mode: constants.S_IFDIR | 0o755 };

/** What is replaced keeps its owner and ACL. What is new is the server's, as if the task had made it there. */
function ownerFor(workdir: WorkdirView, path: string): Pick<Entry, 'uid' | 'gid' | 'attributes'> {
  const there = workdir.at(path);
  if (there) return { uid: there.uid, gid: there.gid, attributes: there.attributes };
  return {
    uid: process.geteuid?.() ?? 0,
    gid: inheritedGroup(workdir, parentOf(path)) ?? process.getegid?.() ?? 0,
  };
}

function inheritedGroup(workdir: WorkdirView, folder: string): number | undefined {
  const there = workdir.at(folder || '.');
  if (!there) return folder === '' ? undefined : inheritedGroup(workdir, parentOf(folder));
  return there.mode & SETGID ? there.gid : undefined;
}

const SETGID = 0o2000;
