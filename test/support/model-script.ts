/** One move of the scripted model. Each tool call takes one reply; `say` and `fail` end the turn. */
export type Step =
  | { do: 'shell'; command: string; escalate: boolean }
  | { do: 'write'; path: string; content: string; times: number }
  | { do: 'ask'; question: string; options: string[] }
  | { do: 'tool'; name: string; input: object | string; namespace?: string }
  | { do: 'together'; calls: Step[] }
  | { do: 'note'; text: string }
  | { do: 'stall'; text: string }
  | { do: 'hold'; gate: string }
  | { do: 'say'; text: string; times: number }
  | { do: 'stop'; text: string; reason: 'max_tokens' | 'refusal' }
  | { do: 'fail'; status: number };

export const step = {
  /** Codex runs it in its sandbox. Claude and Qoder ask first, unless it only reads. */
  shell: (command: string): Step => ({ do: 'shell', command, escalate: false }),
  /** Like `shell`, but Codex asks too, to run it outside its sandbox. */
  escalate: (command: string): Step => ({ do: 'shell', command, escalate: true }),
  /** Creates a file with the provider's own tool, of `content` repeated. Claude wants an absolute path. */
  write: (path: string, content: string, times = 1): Step => ({
    do: 'write',
    path,
    content,
    times,
  }),
  ask: (question: string, options = ['Red', 'Blue']): Step => ({ do: 'ask', question, options }),
  tool: (name: string, input: object | string, namespace?: string): Step => ({
    do: 'tool',
    name,
    input,
    namespace,
  }),
  /** Several tool calls in one reply. */
  together: (...calls: Step[]): Step => ({ do: 'together', calls }),
  /** A message on the way, sent in the same reply as the step after it. */
  note: (text: string): Step => ({ do: 'note', text }),
  /** The final answer. `{model}` stands for the model asked for, `{result}` for the last tool output. */
  say: (text: string, times = 1): Step => ({ do: 'say', text, times }),
  /** Leaves the reply open for ever. `endpoint.gate()` makes a hold that can be released. */
  hang: (): Step => ({ do: 'hold', gate: 'never' }),
  /** Streams the start of a message, and never the rest. */
  stall: (text: string): Step => ({ do: 'stall', text }),
  /** A reply that reaches the output limit. If the agent asks for the rest, it gets the next step. */
  cutOff: (text: string): Step => ({ do: 'stop', text, reason: 'max_tokens' }),
  /** A reply that the vendor's safety filter ends. */
  refuse: (text: string): Step => ({ do: 'stop', text, reason: 'refusal' }),
  fail: (status: number): Step => ({ do: 'fail', status }),
};

/**
 * A line for a prompt or a steering message that tells the endpoint how to reply. The newest
 * script in a conversation counts. One that runs out of steps answers `done: {result}`.
 */
export const script = (...steps: Step[]) => `MODEL-SCRIPT ${JSON.stringify(steps)}`;

/** What the user and the model said and what tools returned, oldest first. */
export type Conversation = ({ user: string } | { result: string } | { said: string })[];

const SCRIPT = /MODEL-SCRIPT (\[.*\])/;

/** The steps of the next reply, and the tool outputs that the script has had so far. */
export function nextReply(conversation: Conversation): { steps: Step[]; results: string[] } {
  const start = conversation.findLastIndex((entry) => 'user' in entry && SCRIPT.test(entry.user));
  const scripted = conversation[start];
  if (!scripted || !('user' in scripted)) return { steps: [step.say('ok')], results: [] };

  const results = conversation
    .slice(start)
    .flatMap((entry) => ('result' in entry ? entry.result : []));
  const said = conversation
    .slice(start)
    .flatMap((entry) => ('said' in entry ? entry.said : []))
    .join('');
  let answered = results.length;
  let steps: Step[] = [];
  for (const next of JSON.parse(SCRIPT.exec(scripted.user)![1]!) as Step[]) {
    steps.push(next);
    if (next.do === 'note' || next.do === 'hold') continue;
    if (next.do === 'stop' && said.includes(next.text.trim())) {
      steps = [];
      continue;
    }
    if (['say', 'stop', 'fail', 'stall'].includes(next.do) || answered <= 0)
      return { steps, results };
    answered -= next.do === 'together' ? next.calls.length : 1;
    steps = [];
  }
  return { steps: [...steps, step.say('done: {result}')], results };
}
