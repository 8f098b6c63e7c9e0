import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../../..', import.meta.url));

/** SQLite compiles during an install, for minutes on a slow machine. */
export const INSTALL_TIMEOUT_MS = 900_000;
