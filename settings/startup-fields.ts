import { isDeepStrictEqual } from 'node:util';
import type { Environment } from '../contract/environment.js';
import type { LogFields } from '../contract/log.js';
import type { Flags } from './flags.js';
import { readLogLevel } from './log-level.js';
import type { ServerSettings, Workdir } from './settings.js';
import { readFilePolicy } from './workdirs.js';

/** Counts and switches for the `startup` event. No path is among them. */
export function startupFields(server: ServerSettings, flags: Flags, env: Environment): LogFields {
  const global = readFilePolicy(env, undefined, flags);
  const countOf = (test: (workdir: Workdir) => boolean): number =>
    server.workdirs.filter(test).length;
  return {
    workdirs: server.workdirs.length,
    read_write_workdirs: countOf(({ readOnly }) => !readOnly),
    workdirs_with_policy_overrides: countOf(
      (workdir) => !isDeepStrictEqual(workdir, { ...workdir, ...global }),
    ),
    agent_enabled_workdirs: countOf(({ agentMode }) => agentMode !== 'disabled'),
    log_level: readLogLevel(env),
    global_allow_hidden: global.filters.allow_hidden,
    global_default_deny_enabled: global.filters.default_deny,
    global_extra_deny_rule_count: global.filters.extra_deny_globs.length,
    file_ingress_enabled: server.fileIngress !== undefined,
  };
}
