import type { z } from 'zod';
import type { Value } from './values.js';

/** One row of a table of settings. Parsing, the JSON schema and the reference page follow from it. */
export interface Setting<T = unknown> {
  /**
   * The variable's name without its prefix. Absent if only the JSON config has this setting.
   * With `<NAME>` in it, it stands for a family of variables, which `readFamily` reads.
   */
  readonly name?: string;
  /**
   * `global`, the default, is read from `SERVERFS_NAME`, and `workdir` from `WORKDIR_XX_NAME`.
   * `inherited` has both variables, and the workdir's own wins.
   */
  readonly scope?: 'global' | 'workdir' | 'inherited';
  /** Parses the text of the variable, and the default. */
  readonly schema: Value<T>;
  readonly json?: {
    /**
     * Where the `--config` file has this setting, such as `limits.max_active_tasks`. Unless the
     * scope is `global`, the key is in an entry of `workdirs`.
     */
    readonly key: string;
    readonly schema: z.ZodType<T | null | undefined>;
    readonly required?: boolean;
  };
  /** Written as a user would write the variable, so a time is in seconds. */
  readonly default?: string | number | boolean;
  /** What the reference page says about it, in Markdown. */
  readonly text: string;
}

/** Settings under the names that the code knows them by. */
export type SettingTable = Readonly<Record<string, Setting>>;

/** A setting without a default may be `undefined`. */
export type ValueOf<Row extends Setting> =
  z.output<Row['schema']> | (Row extends { readonly default: unknown } ? never : undefined);

export type ValuesOf<Table extends SettingTable> = {
  readonly [Key in keyof Table]: ValueOf<Table[Key]>;
};
