import { writeFileSync } from 'node:fs';
import { Handle } from './handle.js';
import { numberedCall } from './libc.js';

const memfdCreate = numberedCall('long memfd_create(str name, unsigned int flags)', {
  x64: 319,
  arm64: 279,
});
const MFD_CLOEXEC = 1;

/** A file with no name and no disk, for a program that reads only files. It goes when it is closed. */
export async function createMemoryFile(
  content: Iterable<Buffer> | AsyncIterable<Buffer>,
): Promise<Handle> {
  const handle = new Handle(memfdCreate('serverfs', MFD_CLOEXEC));
  try {
    for await (const bytes of content) writeFileSync(handle.fd, bytes);
    return handle;
  } catch (error) {
    handle.close();
    throw error;
  }
}
