// What the server and the child process that parses files say to each other.
import { z } from 'zod';

const MIB = 2 ** 20;

export const LIMITS = {
  fileBytes: 128 * MIB,
  /** The XML in an Office file, once inflated. */
  inflatedBytes: 256 * MIB,
  textLength: 16 * MIB,
  pixels: 250_000_000,
  memoryBytes: 2048 * MIB,
  /** ChatGPT waits about a minute for a reply. */
  seconds: 45,
};

export const MAX_CHILDREN = 2;

export const jobSchema = z.object({
  /** `page` is a picture of one page of a PDF. */
  kind: z.enum(['pdf', 'office', 'picture', 'page']),
  bytes: z.instanceof(Buffer),
  page: z.int().optional(),
});
export type Job = z.infer<typeof jobSchema>;

export const documentSchema = z.object({
  /** In UTF-8. */
  text: z.instanceof(Buffer),
  /** Each page, heading, sheet or slide, with its first line. */
  places: z.array(z.object({ line: z.int(), name: z.string() })),
  /** Some page is a picture with no text. */
  hasScans: z.boolean(),
});
export type Document = z.infer<typeof documentSchema>;

export const pictureSchema = z.object({
  bytes: z.instanceof(Buffer),
  mediaType: z.string(),
  width: z.int(),
  height: z.int(),
});
export type Picture = z.infer<typeof pictureSchema>;

export const answerSchema = z.union([
  z.object({ refusal: z.string() }),
  z.object({ result: z.unknown() }),
]);

/** Why a file gives no text or picture. The message goes on from the file's name. */
export class Unreadable extends Error {}

export const HAS_PASSWORD = 'is protected by a password. Save a copy without one.';
