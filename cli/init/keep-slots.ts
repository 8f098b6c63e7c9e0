import { SLOT_NUMBERS, type Slot } from '../../settings/slots.js';

type Match = (old: Slot, now: Slot) => boolean;

/**
 * Ways to recognise an earlier folder, the most certain first. The path counts before the alias,
 * since a slot's deny rules are about the files in its folder.
 */
const MATCHES: readonly Match[] = [
  (old, now) => old.root === now.root && old.alias === now.alias,
  (old, now) => old.root === now.root,
  (old, now) => old.alias === now.alias,
];

/** A folder that is moved or renamed stays in its slot, to which settings made by hand may refer. */
export function keepSlots(folders: readonly Slot[], earlier: readonly Slot[]): Slot[] {
  const free = new Set(SLOT_NUMBERS);
  const kept = new Map<Slot, number>();
  for (const matches of MATCHES) {
    for (const folder of folders.filter((now) => !kept.has(now))) {
      const found = earlier.find((old) => free.has(old.slot) && matches(old, folder));
      if (!found) continue;
      kept.set(folder, found.slot);
      free.delete(found.slot);
    }
  }
  const spare = [...free];
  return folders.map((folder) => ({
    ...folder,
    slot: kept.get(folder) ?? spare.shift() ?? folder.slot,
  }));
}

/** True if `keepSlots` took these two for one folder. */
export const isSameFolder: Match = (old, now) =>
  old.slot === now.slot && MATCHES.some((matches) => matches(old, now));
