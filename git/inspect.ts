import { ServerFsError } from '../contract/errors.js';
import { statWithoutLinks } from '../files/open.js';
import type { Folder } from '../settings/settings.js';
import { MAX_PAGES_AHEAD, PagesAhead } from './pages.js';
import { withSession } from './session.js';
import { type Inspection, VIEWS, type View } from './views.js';

type Reply = View & { repository: string; notes?: string[] };

const ahead = new PagesAhead<Reply>();

export async function inspect(
  folder: Folder,
  request: Inspection,
  signal: AbortSignal,
): Promise<Reply> {
  const { view, ref, staged, path, offset, limit } = request;
  if (ref && (view === 'status' || view === 'branches')) {
    throw invalid(`view "${view}" takes no \`ref\`. Use "diff" or "log".`);
  }
  if (staged && (view !== 'diff' || ref.includes('..'))) {
    throw invalid('`staged` goes only with view "diff", and not with a range.');
  }
  const key = JSON.stringify([folder.root, folder.filters, view, path, ref, staged, limit]);
  const kept = ahead.take(key, offset);
  if (kept) return kept;

  const { pages } = await withSession(folder, path, signal, async (session) => {
    const made: Reply[] = [];
    for await (const page of VIEWS[view](session, request)) {
      if (page.filtered) session.notes.add(FILTERED);
      else if ((page.files ?? page.commits)?.length === 0 && !statWithoutLinks(folder, path)) {
        session.notes.add(`${path} does not exist in the work tree. Check its spelling.`);
      }
      const notes = session.notes.size > 0 ? [...session.notes] : undefined;
      made.push({ repository: session.root, notes, ...page });
      if (offset === 0 || made.length === MAX_PAGES_AHEAD) break;
    }
    return { pages: made };
  });
  return ahead.give(key, pages) as Reply;
}

const FILTERED = "`filtered` counts the changes left out by the workdir's filters.";

const invalid = (message: string): Error => new ServerFsError('INVALID_REQUEST', message);
