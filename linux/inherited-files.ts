import { readdirSync } from 'node:fs';
import { DESCRIPTOR_FOLDER, descriptorPath } from './descriptors.js';
import { systemCall } from './libc.js';

/** The path by which a child process can open the file that it inherited as descriptor `fd`. */
export const inheritedPath = (fd: number): string => descriptorPath(fd);

/** The source of a regular expression that matches such a path and captures the descriptor. */
export const INHERITED_PATH_PATTERN = `${DESCRIPTOR_FOLDER}/(\\d+)`;

const fcntl = systemCall('int fcntl(int fd, int command, long argument)');
const [F_SETFD, FD_CLOEXEC] = [2, 1];

/** What this process has inherited then reaches no child. Node sees to that only for low numbers. */
export function keepFilesFromChildren(): void {
  for (const fd of readdirSync(DESCRIPTOR_FOLDER).map(Number)) {
    try {
      if (fd > 2) fcntl(fd, F_SETFD, FD_CLOEXEC);
    } catch {
      // The listing itself had this descriptor.
    }
  }
}
