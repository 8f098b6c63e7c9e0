export const VERSION = '0.9.0';

export const PROTOCOL_VERSION = 1;
