import { ServerFsError } from '../contract/errors.js';

/**
 * Checks each file of a call in turn. If any is refused, the error has the first refusal's code and
 * lists the refusals, so that one more call can mend them all.
 */
export async function checkAll<File, Checked>(
  files: readonly File[],
  check: (file: File) => Promise<Checked>,
): Promise<Checked[]> {
  const checked: Checked[] = [];
  const refusals: ServerFsError[] = [];
  for (const file of files) {
    try {
      checked.push(await check(file));
    } catch (error) {
      if (!(error instanceof ServerFsError) || files.length === 1) throw error;
      refusals.push(error);
    }
  }
  const [first] = refusals;
  if (!first) return checked;

  const lines = refusals.slice(0, MAX_SHOWN).map(({ code, message }) => `- ${message} (${code})`);
  const which = refusals.length > MAX_SHOWN ? ` The first ${MAX_SHOWN}:` : '';
  const summary = `No file was changed, because ${refusals.length} of ${files.length} failed a check.${which}`;
  throw new ServerFsError(first.code, [summary, ...lines].join('\n'));
}

const MAX_SHOWN = 10;
