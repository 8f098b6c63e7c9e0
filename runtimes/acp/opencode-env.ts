import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import { ServerFsError } from '../../contract/errors.js';
import { parseJson } from '../../wire/json.js';

/** Patterns, so that they merge with none of the user's own rules for these tools. */
const ASKED = ['bash*', 'edit*', 'webfetch*'];

const rules = z.record(z.string(), z.unknown()).optional();
const config = z.looseObject({ tools: rules, permission: rules });

/** Settings for one OpenCode process, which leave the user's files as they are. */
export function openCodeEnv(env: Environment): Environment {
  const own = readOwnConfig(env.OPENCODE_CONFIG_CONTENT || '{}');
  const all = (value: unknown): object => Object.fromEntries(ASKED.map((tool) => [tool, value]));
  return {
    // It serves its settings, keys included, to every local user who connects to its port.
    OPENCODE_SERVER_PASSWORD: crypto.randomUUID(),
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      ...own,
      // Left alone, it asks about nothing. Its last matching rule wins, and it sorts the rules that
      // are named under `tools` first. So these ask only where the user has no rule.
      tools: { ...all(true), ...own.tools },
      // It never passes on a subagent's request for approval, and the turn would wait for ever.
      permission: { ...all('ask'), ...own.permission, 'task*': 'deny' },
    }),
  };
}

function readOwnConfig(text: string): z.infer<typeof config> {
  const own = parseJson(config, text);
  if (own) return own;
  throw new ServerFsError(
    'AGENT_RUNTIME_UNAVAILABLE',
    'ServerFS adds to OPENCODE_CONFIG_CONTENT, so that must be a JSON object without comments, and its "permission" an object.',
  );
}
