import { systemCodeOf } from '../contract/errors.js';
import { numberedCall } from './libc.js';
import { spellPath } from './names.js';
import { statusAt } from './statx.js';

export interface DirectoryEntry {
  /** As `names.ts` spells it. */
  readonly name: string;
  readonly type: 'file' | 'directory' | 'link' | 'other';
}

/**
 * The next few hundred entries of a directory that is open for reading, or `undefined` after the
 * last. Node's `readdir` cannot stop halfway through a huge directory, and its `opendir` takes
 * three times as long as this.
 */
export function readEntries(directory: number): DirectoryEntry[] | undefined {
  const length = readRecords(directory);
  if (length === 0) return undefined;

  // One string for all the names costs far less than one conversion for each.
  const text = records.toString('latin1', 0, length);
  const entries: DirectoryEntry[] = [];
  for (let at = 0; at < length; at += records.readUInt16LE(at + LENGTH_AT)) {
    const start = at + NAME_AT;
    let end = start;
    let allBits = 0;
    for (; records[end]; end += 1) allBits |= records[end] ?? 0;
    const name = allBits < 0x80 ? text.slice(start, end) : spellPath(records.subarray(start, end));
    if (name === '.' || name === '..') continue;
    const type = records[at + TYPE_AT] || lookUpType(directory, name);
    if (type !== undefined) entries.push({ name, type: typeName(type) });
  }
  return entries;
}

/** A directory that was deleted while open has no more entries. */
function readRecords(directory: number): number {
  try {
    return getdents64(directory, records, records.length);
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return 0;
    throw error;
  }
}

const getdents64 = numberedCall('long getdents64(int fd, void *records, size_t size)', {
  x64: 217,
  arm64: 61,
});

const records = Buffer.alloc(8192);

// Offsets in `struct linux_dirent64`, and values of its `d_type`, from getdents(2).
const [LENGTH_AT, TYPE_AT, NAME_AT] = [16, 18, 19];
const [DT_DIR, DT_REG, DT_LNK] = [4, 8, 10];

function typeName(type: number): DirectoryEntry['type'] {
  if (type === DT_REG) return 'file';
  if (type === DT_DIR) return 'directory';
  return type === DT_LNK ? 'link' : 'other';
}

/** Some file systems keep no types in their directories. A type is the top four bits of a mode. */
function lookUpType(directory: number, name: string): number | undefined {
  try {
    return statusAt(directory, name).mode >> 12;
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
