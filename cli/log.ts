import type { Log, LogFields } from '../contract/log.js';
import type { LogLevel } from '../settings/log-level.js';
import { LOG_LEVELS } from '../settings/table/server.js';

/** JSON lines on stderr. No logging library: loading one took a twelfth of the start-up. */
export function createLog(lowest: LogLevel): Log {
  const at = (level: LogLevel): Log['info'] =>
    LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(lowest)
      ? () => {}
      : (event, fields) => write(level, event, fields);
  return {
    debug: at('DEBUG'),
    info: at('INFO'),
    warn: at('WARNING'),
    error: at('ERROR'),
    // After the reply has left, so that the client does not wait for the record.
    audit: (event, fields) => void setImmediate(write, 'INFO', event, fields),
  };
}

function write(level: LogLevel, event: string, fields?: LogFields): void {
  const record = { level, timestamp: new Date().toISOString(), event, ...fields };
  process.stderr.write(`${JSON.stringify(record)}\n`);
}
