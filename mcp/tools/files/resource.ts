import { pathError } from '../../../files/errors.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { checkTarget } from './check-target.js';

/** The whole text behind `serverfs://{workdir}/{path}`. Both parts are already percent-decoded. */
export async function readFileResource(
  settings: ServerSettings,
  alias: string,
  typedPath: string,
  signal: AbortSignal,
): Promise<string> {
  const { files, workdir, path } = await checkTarget(settings, { workdir: alias, path: typedPath });
  const limits = { maxLines: workdir.maxReadLines, maxBytes: workdir.maxReadBytes };
  const real = await files.locateReadable(workdir, path);
  const page = await files.readPage(workdir, real, limits, signal);
  if (!page.has_more) return page.content;
  const detail = 'is longer than one page. Read it with read_text_file.';
  throw pathError('RESOURCE_TOO_LARGE', workdir, path, detail);
}
