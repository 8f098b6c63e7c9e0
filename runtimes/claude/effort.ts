import type { EffortLevel, Query } from '@anthropic-ai/claude-agent-sdk';
import { z } from 'zod';
import { ServerFsError } from '../../contract/errors.js';
import { effortError } from '../provider.js';
import { CLAUDE } from './about.js';

const level = z.enum({
  low: 'low',
  medium: 'medium',
  high: 'high',
  xhigh: 'xhigh',
  max: 'max',
} satisfies { [Level in EffortLevel]: Level });

/** The CLI would ignore any other value, with a line on stderr. */
export function toEffortLevel(effort: string): EffortLevel {
  const parsed = level.safeParse(effort);
  if (!parsed.success) throw effortError(CLAUDE, effort, level.options);
  return parsed.data;
}

const settings = z.object({
  applied: z.object({ model: z.string(), effort: z.string().nullable() }),
});

/**
 * Claude Code lowers or drops an effort in silence, to suit the model or a limit in its settings.
 * Its `get_settings` request tells what it would send. The SDK has a method for it, but no type.
 */
export async function confirmEffort(
  query: Query & { getSettings?(): Promise<unknown> },
  effort: string,
): Promise<void> {
  const applied = settings.safeParse(await query.getSettings?.()).data?.applied;
  if (applied?.effort === effort) return;
  const outcome = applied
    ? `would run ${applied.model} with ${applied.effort ? `the effort "${applied.effort}"` : 'no effort'} in place of "${effort}", because of the model or of its own settings`
    : 'did not say which effort it would use';
  throw new ServerFsError(
    'AGENT_EFFORT_NOT_SUPPORTED',
    `${CLAUDE.title} ${outcome}. Choose another effort or model, or leave effort out.`,
  );
}
