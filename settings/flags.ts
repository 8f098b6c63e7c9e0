/** The command line, as commander hands it over. */
export interface Flags {
  /** The `[ALIAS=]DIR` arguments. Without any, workdirs come from the environment. */
  readonly dirs?: readonly string[];
  readonly write?: boolean;
  readonly binary?: boolean;
  readonly hidden?: boolean;
  readonly agents?: string;
  /** Each `NAME=LINE`. */
  readonly command?: readonly string[];
  readonly extras?: boolean;
  readonly git?: boolean;
  readonly cards?: boolean;
  readonly http?: string;
  /** False with `--no-auth`. */
  readonly auth?: boolean;
  readonly publicUrl?: string;
  readonly stateDir?: string;
  readonly envFile?: string;
  readonly config?: string;
}
