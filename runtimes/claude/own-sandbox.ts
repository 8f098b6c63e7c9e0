import type * as ClaudeSdk from '@anthropic-ai/claude-agent-sdk';
import type { InSandbox } from '../runtime.js';

interface Overrides {
  readonly sandbox?: ClaudeSdk.Settings['sandbox'];
  /** The tools that must now ask, whatever the settings allow. */
  readonly ask?: string[];
}

/** What Claude Code's own sandbox needs inside ours. Otherwise each of its commands would fail. */
export async function fitOwnSandbox(
  sdk: typeof ClaudeSdk,
  cwd: string,
  inside: InSandbox | undefined,
): Promise<Overrides> {
  if (!inside) return {};
  // For root, bubblewrap covers parts of /proc, and the kernel then refuses to mount another.
  if (inside.canNest)
    return process.getuid?.() === 0 ? { sandbox: { enableWeakerNestedSandbox: true } } : {};
  const { effective } = await sdk.resolveSettings({ cwd });
  return effective.sandbox?.enabled ? { sandbox: { enabled: false }, ask: ['Bash'] } : {};
}
