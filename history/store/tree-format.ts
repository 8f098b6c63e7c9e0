// A stored tree has a row for each entry. The names of the status's fields would be a third of it.
import { z } from 'zod';
import { detailsSchema, type Entry, type Tree } from '../tree.js';

const n = z.number();
const rows = z.array(z.tuple([z.string(), n, n, n, n, n, n.nullable(), n, n, detailsSchema]));

export function encodeTree(tree: Tree): Buffer {
  const stored: z.infer<typeof rows> = [];
  for (const [name, entry] of tree) {
    const { mode, uid, gid, inode, size, bornAt, changedAt, modifiedAt } = entry;
    const { kind, hash, skipped, digest, attributes, isIgnored, isTouched } = entry;
    const details = { kind, hash, skipped, digest, attributes, isIgnored, isTouched };
    stored.push([name, mode, uid, gid, inode, size, bornAt, changedAt, modifiedAt, details]);
  }
  return Buffer.from(JSON.stringify(stored));
}

export function decodeTree(bytes: Buffer): Tree {
  const tree = new Map<string, Entry>();
  for (const row of rows.parse(JSON.parse(bytes.toString()))) {
    const [name, mode, uid, gid, inode, size, bornAt, changedAt, modifiedAt, details] = row;
    tree.set(name, { mode, uid, gid, inode, size, bornAt, changedAt, modifiedAt, ...details });
  }
  return tree;
}
