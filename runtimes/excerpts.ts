const OUTPUT_LENGTH = 4000;
const PATCH_LENGTH = 16_000;

/** The fields of an event for a command's output. The end is kept, since errors come last. */
export function describeOutput(output: string | null | undefined): object {
  if (!output) return {};
  if (output.length <= OUTPUT_LENGTH) return { output };
  return { output: output.slice(-OUTPUT_LENGTH).toWellFormed(), output_truncated: true };
}

/** The fields of an approval for the patch that it is about. */
export function describePatch(patch: string): object {
  if (patch.length <= PATCH_LENGTH) return { patch };
  return { patch: patch.slice(0, PATCH_LENGTH).toWellFormed(), patch_truncated: true };
}
