export type LogFields = Readonly<Record<string, unknown>>;

/** JSON lines on stderr. `event` is a fixed snake_case name; users' content is never a field. */
export interface Log {
  debug(event: string, fields?: LogFields): void;
  info(event: string, fields?: LogFields): void;
  warn(event: string, fields?: LogFields): void;
  error(event: string, fields?: LogFields): void;
  /** Written at INFO, whatever the log level. */
  audit(event: string, fields: LogFields): void;
}
