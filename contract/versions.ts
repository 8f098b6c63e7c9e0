export const VERSION = '0.10.0';

export const PROTOCOL_VERSION = 1;
