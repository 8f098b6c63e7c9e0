import type { Log, LogFields } from '../../contract/log.js';

/** A log that keeps its records for a test to read. */
export function memoryLog(): Log & { records: LogFields[] } {
  const records: LogFields[] = [];
  const at = (level: string) => (event: string, fields?: LogFields) => {
    records.push({ level, event, ...fields });
  };
  return {
    records,
    debug: at('DEBUG'),
    info: at('INFO'),
    warn: at('WARNING'),
    error: at('ERROR'),
    audit: at('INFO'),
  };
}
