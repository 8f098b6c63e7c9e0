import type * as Library from 'oidc-provider';
import type { Log } from '../contract/log.js';

/** On Node 20 the import prints "Unsupported runtime". That becomes a record, as the log is JSON. */
export async function loadLibrary(log: Log): Promise<typeof Library> {
  const { warn } = console;
  console.warn = (notice: unknown) => log.info('oauth_library_notice', { notice });
  try {
    return await import('oidc-provider');
  } finally {
    console.warn = warn;
  }
}
