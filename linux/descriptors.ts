/** Opens an object without reading it, so that a FIFO does not block and a device does not react. */
export const O_PATH = 0o10000000;

export const DESCRIPTOR_FOLDER = '/proc/self/fd';

/** A path to an open object. It still leads there after the object or a parent is renamed. */
export const descriptorPath = (fd: number): string => `${DESCRIPTOR_FOLDER}/${fd}`;
