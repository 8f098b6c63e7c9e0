import pino from 'pino';
import type { Log, LogFields } from '../contract/log.js';
import type { LogLevel } from '../settings/log-level.js';

/** JSON lines on stderr. */
export function createLog(level: LogLevel): Log {
  const logger = pino(
    {
      level: level === 'WARNING' ? 'warn' : level.toLowerCase(),
      // It ranks above every level that can be set, so none silences it.
      customLevels: { audit: 100 },
      base: null,
      timestamp: () => `,"timestamp":"${new Date().toISOString()}"`,
      formatters: { level: (label) => ({ level: LABELS[label] ?? label.toUpperCase() }) },
    },
    // Unlike pino's own destination, this stream does not block when nobody reads the pipe.
    process.stderr,
  );
  const at = (name: keyof Log) => (event: string, fields?: LogFields) =>
    logger[name]({ event, ...fields });
  return {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    // After the reply has left, so that the client does not wait for the record.
    audit: (event, fields) => void setImmediate(at('audit'), event, fields),
  };
}

const LABELS: Readonly<Record<string, string>> = { warn: 'WARNING', audit: 'INFO' };
