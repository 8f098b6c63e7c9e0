import type { Environment } from '../../contract/environment.js';
import { readSetting } from '../../settings/read-setting.js';
import type { Slot } from '../../settings/slots.js';
import { SLOT } from '../../settings/table/workdirs.js';
import type { Answers } from './answers.js';
import type { EarlierSetup } from './installed.js';
import { isSameFolder } from './keep-slots.js';
import { slotPrefix, toVariables } from './variables.js';

/** Tells which variables these answers rewrite or remove. Every other line stays as it is. */
export function changedBy(answers: Answers, earlier?: EarlierSetup): (name: string) => boolean {
  const wanted = toVariables(answers);
  const before = earlier ? toVariables(earlier.answers) : {};
  // A folder's own settings go with it, so that a later folder in its slot does not inherit them.
  const freedSlots = droppedFolders(answers, earlier).map(({ slot }) => slotPrefix(slot));
  return (name) =>
    before[name] !== wanted[name] || freedSlots.some((prefix) => name.startsWith(prefix));
}

/** What these answers do to the folders and to settings made by hand, whose values may be secret. */
export function describeChanges(answers: Answers, earlier: EarlierSetup): string[] {
  const { env } = earlier;
  const isChanged = changedBy(answers, earlier);
  const wanted = toVariables(answers);
  const before = toVariables(earlier.answers);
  const after = {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !isChanged(name))),
    ...Object.fromEntries(Object.entries(wanted).filter(([name]) => isChanged(name))),
  };
  const lostEdits = Object.keys(env).filter(
    (name) => env[name] && env[name] !== before[name] && env[name] !== after[name],
  );
  const served = answers.folders.flatMap((now) => {
    const old = earlier.answers.folders.find((folder) => isSameFolder(folder, now));
    const access = accessTo(now, after);
    const isAsBefore = old?.root === now.root && accessTo(old, env) === access;
    return isAsBefore ? [] : `serve ${nameOf(now)}, ${access}`;
  });
  return [
    ...droppedFolders(answers, earlier).map((folder) => `stop serving ${nameOf(folder)}`),
    ...served,
    ...lostEdits.map((name) => `${name in after ? 'replace' : 'remove'} your setting ${name}`),
  ];
}

const droppedFolders = ({ folders }: Answers, earlier?: EarlierSetup): Slot[] =>
  (earlier?.answers.folders ?? []).filter((old) => !folders.some((now) => isSameFolder(old, now)));

const accessTo = ({ slot }: Slot, env: Environment): string =>
  readSetting(SLOT.readOnly, { env, slot }) ? 'read-only' : 'writable';

const nameOf = ({ alias, root }: Slot): string => `${alias} (${root})`;
