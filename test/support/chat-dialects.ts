import { randomUUID } from 'node:crypto';
import { type Call, type Dialect, USAGE_PER_REPLY } from './model-dialects.js';

const { input_tokens, cached_input_tokens, output_tokens } = USAGE_PER_REPLY;

type Tool = [name: string, input: object];
interface Tools {
  shell(command: string): Tool;
  write(path: string, content: string): Tool;
  ask?(question: object): Tool;
}

/** Each agent's own tools. The first part of the endpoint's path says which agent is calling. */
const TOOLS = {
  gemini: {
    shell: (command) => ['run_shell_command', { command }],
    write: (file_path, content) => ['write_file', { file_path, content }],
  },
  qwen: {
    shell: (command) => ['run_shell_command', { command, is_background: false }],
    write: (file_path, content) => ['write_file', { file_path, content }],
    ask: (question) => ['ask_user_question', { questions: [question] }],
  },
  opencode: {
    shell: (command) => ['bash', { command, description: 'Something harmless' }],
    write: (filePath, content) => ['write', { filePath, content }],
  },
  copilot: {
    shell: (command) => ['bash', { command, description: 'Something harmless' }],
    write: (path, file_text) => ['create', { path, file_text }],
  },
  small: {
    shell: (command) => ['shell', { command }],
    write: (path, content) => ['write', { path, content }],
    ask: (question) => ['ask', question],
  },
} satisfies Record<string, Tools>;

function toTool(tools: Tools, call: Call): Tool {
  switch (call.do) {
    case 'shell':
      return tools.shell(call.command);
    case 'write':
      return tools.write(call.path, call.content.repeat(call.times));
    case 'ask': {
      const options = call.options.map((label) => ({ label, description: `Choose ${label}` }));
      return tools.ask!({ header: 'Choice', question: call.question, options, multiSelect: false });
    }
    case 'tool':
      return [call.name, call.input as object];
  }
}

const modelNotFound = (model: string) => ({
  error: { code: 404, message: `The model ${model} does not exist.` },
});

const textsOf = (content): string[] =>
  Array.isArray(content) ? content.map((part) => part.text ?? '') : [content ?? ''];

/** OpenAI's Chat Completions. A request that offers no tool, as for a title, ignores the script. */
const chat = (tools: Tools): Dialect => ({
  conversation: (body) =>
    (body.tools ? body.messages : []).flatMap(({ role, content }) => {
      if (role === 'tool') return { result: textsOf(content).join('\n') };
      // Qwen Code joins a prompt that failed and the next one in one message.
      return role === 'user' ? textsOf(content).map((user) => ({ user })) : [];
    }),
  modelNotFound,
  openReply(_send, model, sendData) {
    const head = { id: randomUUID(), object: 'chat.completion.chunk', created: 1, model };
    const send = (delta: object, finish_reason: string | null = null, usage?: object) =>
      sendData(JSON.stringify({ ...head, choices: [{ index: 0, delta, finish_reason }], usage }));
    let calls = 0;
    return {
      text(content) {
        send({ role: 'assistant', content });
        return () => {};
      },
      call(call) {
        const [name, input] = toTool(tools, call);
        const called = { name, arguments: JSON.stringify(input) };
        const id = `call_${randomUUID().slice(-12)}`;
        send({
          role: 'assistant',
          tool_calls: [{ index: calls++, id, type: 'function', function: called }],
        });
      },
      end(reason) {
        const early = reason && { max_tokens: 'length', refusal: 'content_filter' }[reason];
        send({}, early ?? (calls > 0 ? 'tool_calls' : 'stop'), {
          prompt_tokens: input_tokens,
          prompt_tokens_details: { cached_tokens: cached_input_tokens },
          completion_tokens: output_tokens,
          total_tokens: input_tokens + output_tokens,
        });
        sendData('[DONE]');
      },
    };
  },
});

/** Google's `streamGenerateContent`. */
const generateContent: Dialect = {
  conversation: (body) =>
    body.contents
      .filter(({ role }) => role === 'user')
      .flatMap(({ parts }) => parts)
      .map(({ text = '', functionResponse }) =>
        functionResponse
          ? { result: functionResponse.response.output ?? functionResponse.response.error }
          : { user: text },
      ),
  modelNotFound,
  openReply(_send, modelVersion, sendData) {
    const send = (parts: object[], finishReason?: string, usageMetadata?: object) => {
      const candidates = [{ index: 0, content: { role: 'model', parts }, finishReason }];
      sendData(JSON.stringify({ modelVersion, candidates, usageMetadata }));
    };
    return {
      text(text) {
        send([{ text }]);
        return () => {};
      },
      call(call) {
        const [name, args] = toTool(TOOLS.gemini, call);
        send([{ functionCall: { name, args } }]);
      },
      end: (reason) =>
        send(
          [{ text: '' }],
          reason ? { max_tokens: 'MAX_TOKENS', refusal: 'SAFETY' }[reason] : 'STOP',
          {
            promptTokenCount: input_tokens,
            cachedContentTokenCount: cached_input_tokens,
            candidatesTokenCount: output_tokens,
            totalTokenCount: input_tokens + output_tokens,
          },
        ),
    };
  },
};

/** The dialect of an ACP agent's request, with the model if the path names it. */
export function findChatDialect(path: string): { dialect?: Dialect; model?: string } {
  const model = /^\/gemini\/.*\/models\/(.+):streamGenerateContent$/.exec(path)?.[1];
  if (model) return { dialect: generateContent, model };
  const tools = TOOLS[/^\/(\w+)\/v1\/chat\/completions$/.exec(path)?.[1] ?? ''];
  return { dialect: tools && chat(tools) };
}
