import { randomUUID } from 'node:crypto';
import type { Conversation, Step } from './model-script.js';

/** What every reply claims to have cost. */
export const USAGE_PER_REPLY = { input_tokens: 10, cached_input_tokens: 4, output_tokens: 5 };

type Send = (type: string, data?: object) => void;
export type Call = Extract<Step, { do: 'shell' | 'write' | 'ask' | 'tool' }>;

/** One vendor's wire format. */
export interface Dialect {
  conversation(body): Conversation;
  modelNotFound(model: string): object;
  openReply(
    send: Send,
    model: string,
    /** Sends an event that has no name. */
    sendData: (data: string) => void,
  ): {
    /** Streams the text, and returns the way to finish its message. */
    text(text: string, final: boolean): () => void;
    call(call: Call): void;
    end(reason?: Extract<Step, { do: 'stop' }>['reason']): void;
  };
}

const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

const textOf = (content): string =>
  Array.isArray(content)
    ? content.map((part) => part.text ?? part.encrypted_content ?? '').join('\n')
    : (content ?? '');

const questionOf = ({ question, options }: Extract<Step, { do: 'ask' }>) => ({
  header: 'Choice',
  question,
  options: options.map((label) => ({ label, description: `Choose ${label}` })),
});

/** OpenAI's Responses API, which Codex speaks. */
export const responses: Dialect = {
  conversation: (body) =>
    body.input.flatMap((item) => {
      // A subagent gets its task as a message from its parent.
      if (item.role === 'user' || item.type === 'agent_message')
        return { user: textOf(item.content) };
      return item.type?.endsWith('_call_output') ? { result: textOf(item.output) } : [];
    }),
  modelNotFound: (model) => ({
    error: { message: `The model ${model} does not exist.`, code: 'model_not_found' },
  }),
  openReply(send) {
    const id = newId('resp');
    send('response.created', { response: { id } });
    return {
      text(text, final) {
        const phase = final ? 'final_answer' : 'commentary';
        const item = { type: 'message', id: newId('msg'), role: 'assistant', phase };
        send('response.output_item.added', { item: { ...item, content: [] } });
        send('response.output_text.delta', { item_id: item.id, delta: text });
        const content = [{ type: 'output_text', text }];
        return () => send('response.output_item.done', { item: { ...item, content } });
      },
      call: (call) =>
        send('response.output_item.done', { item: { call_id: newId('call'), ...codexCall(call) } }),
      end(reason) {
        const { input_tokens, cached_input_tokens, output_tokens } = USAGE_PER_REPLY;
        const usage = {
          input_tokens,
          input_tokens_details: { cached_tokens: cached_input_tokens },
          output_tokens,
          total_tokens: input_tokens + output_tokens,
        };
        if (!reason) return send('response.completed', { response: { id, usage } });
        const incomplete_details = {
          reason: reason === 'refusal' ? 'content_filter' : 'max_output_tokens',
        };
        send('response.incomplete', { response: { id, usage, incomplete_details } });
      },
    };
  },
};

function codexCall(call: Call) {
  const fn = (name: string, input: object) => ({
    type: 'function_call',
    name,
    arguments: JSON.stringify(input),
  });
  switch (call.do) {
    case 'shell': {
      const outside = { sandbox_permissions: 'require_escalated', justification: 'May I run it?' };
      return fn('exec_command', { cmd: call.command, login: false, ...(call.escalate && outside) });
    }
    case 'write': {
      const lines = call.content.repeat(call.times).replace(/\n$/, '').replaceAll('\n', '\n+');
      const input = `*** Begin Patch\n*** Add File: ${call.path}\n+${lines}\n*** End Patch\n`;
      return { type: 'custom_tool_call', name: 'apply_patch', input };
    }
    case 'ask':
      return fn('request_user_input', { questions: [{ id: 'choice', ...questionOf(call) }] });
    case 'tool':
      return typeof call.input === 'string'
        ? { type: 'custom_tool_call', name: call.name, input: call.input }
        : { ...fn(call.name, call.input), namespace: call.namespace };
  }
}

/** Anthropic's Messages API, which Claude Code and the stand-in Qoder CLI speak. */
export const messages: Dialect = {
  conversation: (body) =>
    body.messages.flatMap(({ role, content }) => {
      if (role === 'assistant') return { said: textOf(content) };
      return (Array.isArray(content) ? content : [{ text: content }]).map((block) =>
        block.type === 'tool_result'
          ? { result: textOf(block.content) }
          : { user: block.text ?? '' },
      );
    }),
  modelNotFound: (model) => ({
    type: 'error',
    error: { type: 'not_found_error', message: `model: ${model}` },
  }),
  openReply(send, model) {
    const { input_tokens, cached_input_tokens, output_tokens } = USAGE_PER_REPLY;
    const usage = {
      input_tokens: input_tokens - cached_input_tokens,
      cache_read_input_tokens: cached_input_tokens,
      output_tokens: 1,
    };
    const message = { id: newId('msg'), type: 'message', role: 'assistant', model, content: [] };
    send('message_start', { message: { ...message, usage } });

    let index = 0;
    let stop_reason = 'end_turn';
    const block = (content_block: object, delta: object) => {
      send('content_block_start', { index, content_block });
      send('content_block_delta', { index, delta });
      return () => send('content_block_stop', { index: index++ });
    };
    return {
      text: (text) => block({ type: 'text', text: '' }, { type: 'text_delta', text }),
      call(call) {
        const { name, input } = claudeCall(call);
        stop_reason = 'tool_use';
        block(
          { type: 'tool_use', id: newId('toolu'), name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        )();
      },
      end(reason) {
        send('message_delta', {
          delta: { stop_reason: reason ?? stop_reason },
          usage: { output_tokens },
        });
        send('message_stop');
      },
    };
  },
};

function claudeCall(call: Call) {
  switch (call.do) {
    case 'shell':
      return { name: 'Bash', input: { command: call.command } };
    case 'write':
      return {
        name: 'Write',
        input: { file_path: call.path, content: call.content.repeat(call.times) },
      };
    case 'ask': {
      const questions = [{ ...questionOf(call), multiSelect: false }];
      return { name: 'AskUserQuestion', input: { questions } };
    }
    case 'tool':
      return call;
  }
}
