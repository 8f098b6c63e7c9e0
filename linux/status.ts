import { z } from 'zod';

/** What `lstat` tells. Times are milliseconds since 1970, with a fraction. */
export const statusSchema = z.object({
  /** The type and the permission bits. */
  mode: z.number(),
  uid: z.number(),
  gid: z.number(),
  /** Its low 53 bits. */
  inode: z.number(),
  size: z.number(),
  /** Null where the file system keeps none. */
  bornAt: z.number().nullable(),
  changedAt: z.number(),
  modifiedAt: z.number(),
});
export type Status = z.infer<typeof statusSchema>;

export const NO_STATUS: Status = {
  mode: 0,
  uid: 0,
  gid: 0,
  inode: 0,
  size: 0,
  bornAt: null,
  changedAt: 0,
  modifiedAt: 0,
};
