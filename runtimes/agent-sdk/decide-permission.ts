import { z } from 'zod';
import type { Provider } from '../provider.js';
import { describeDenial, offerDecisions } from '../requests.js';
import type { SessionHost, SessionTask } from '../runtime.js';
import { askQuestions } from './ask-questions.js';
import type { Permission, Rule } from './binding.js';
import { categoryOf, commandOf, fileChangesOf, QUESTION_TOOL, REVIEW_TOOLS } from './tools.js';

interface ToolCall {
  readonly tool: string;
  readonly input: Record<string, unknown>;
  readonly context: { readonly signal: AbortSignal };
}

const text = z.string().optional().catch(undefined);
const callDetails = z.object({
  title: text,
  decisionReason: text,
  blockedPath: text,
  suggestions: z.array(z.unknown()).catch([]),
  suppressAlwaysAllowRule: z.boolean().catch(false),
});

const allowRules = z.object({
  type: z.literal('addRules'),
  behavior: z.literal('allow'),
  rules: z.array(z.object({ toolName: z.string(), ruleContent: z.string().optional() })),
});

/** Puts a tool call to the user, and gives the reply in the SDK's terms. */
export async function decidePermission(
  { tool, input, context }: ToolCall,
  { provider, task, host }: { provider: Provider; task: SessionTask; host: SessionHost },
): Promise<Permission> {
  if (task.profile === 'review' && !REVIEW_TOOLS.includes(tool)) {
    return { behavior: 'deny', message: 'This is a review, which may only read.' };
  }
  if (tool === QUESTION_TOOL) {
    return askQuestions(input, (questions) => host.ask(questions, context.signal));
  }

  const details = callDetails.parse(context);
  const rules = details.suppressAlwaysAllowRule
    ? []
    : sessionRules(tool, input, details.suggestions);
  const resolution = await host.approve(
    {
      category: categoryOf(tool),
      title: details.title ?? `${provider.title} wants to use ${tool}`,
      available_decisions: offerDecisions(rules.length > 0),
      reason: details.decisionReason,
      tool,
      mcp_server: /^mcp__(.+?)__/.exec(tool)?.[1],
      tool_input: input,
      file_changes: fileChangesOf(tool, input),
      blocked_path: details.blockedPath,
      command_display: commandOf(tool, input),
      session_rules: rules.length > 0 ? rules.map(describeRule) : undefined,
    },
    context.signal,
  );

  switch (resolution?.decision) {
    case 'approve_once':
      return { behavior: 'allow', updatedInput: input };
    case 'approve_session': {
      // Any other destination, the suggested one included, is a settings file.
      const grant = { type: 'addRules', behavior: 'allow', destination: 'session', rules } as const;
      return { behavior: 'allow', updatedInput: input, updatedPermissions: [grant] };
    }
    case 'cancel_task':
      return { behavior: 'deny', message: 'The user cancelled the task.', interrupt: true };
    default:
      return { behavior: 'deny', message: describeDenial(resolution?.reason) };
  }
}

/**
 * What `approve_session` would allow. The provider's suggestions often go past the call in hand:
 * a permission mode, a folder, every command with the same first word, or edits to any file.
 */
function sessionRules(tool: string, input: ToolCall['input'], suggestions: unknown[]): Rule[] {
  const suggested = suggestions
    .flatMap((suggestion) => allowRules.safeParse(suggestion).data?.rules ?? [])
    .filter(({ toolName }) => toolName === tool);
  const command = commandOf(tool, input);
  if (command === undefined) {
    return suggested.filter(({ ruleContent }) => ruleContent || categoryOf(tool) === 'mcp_tool');
  }
  // In a rule, `*` is a wildcard, and no content stands for every command.
  const isExact = command.trim() !== '' && !command.includes('*');
  return suggested.length > 0 && isExact ? [{ toolName: tool, ruleContent: command }] : [];
}

const describeRule = ({ toolName, ruleContent }: Rule): string =>
  ruleContent ? `${toolName}(${ruleContent})` : toolName;
