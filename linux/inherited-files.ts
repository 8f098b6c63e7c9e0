import { DESCRIPTOR_FOLDER, descriptorPath } from './descriptors.js';

/** The path by which a child process can open the file that it inherited as descriptor `fd`. */
export const inheritedPath = (fd: number): string => descriptorPath(fd);

/** The source of a regular expression that matches such a path and captures the descriptor. */
export const INHERITED_PATH_PATTERN = `${DESCRIPTOR_FOLDER}/(\\d+)`;
