import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { findChatDialect } from './chat-dialects.js';
import { type Call, type Dialect, messages, responses } from './model-dialects.js';
import { nextReply, type Step } from './model-script.js';

export { USAGE_PER_REPLY } from './model-dialects.js';
export { type Step, script, step } from './model-script.js';

/** The endpoint answers "no such model" to every name that starts with this. */
export const REJECTED_MODEL = 'rejected-model';

/** A request for the first of these is answered by the second, and the reply says so. */
export const REROUTED_MODEL = 'rerouted-model';
export const SUBSTITUTE_MODEL = 'substitute-model';

export interface ModelRequest {
  readonly model: string;
  /** All that the user has said in the conversation, with what the provider added to it. */
  readonly prompt: string;
  /** What tools have returned since the newest script. */
  readonly results: string[];
  /** The request as it was sent, in JSON. */
  readonly body: string;
}

const DIALECTS: Record<string, Dialect> = { '/v1/responses': responses, '/v1/messages': messages };

/** A model on loopback that replies as the `script()` in its prompt says. */
export async function startModelEndpoint() {
  const requests: ModelRequest[] = [];
  const released = new Set<string>();
  const signals = new EventEmitter().setMaxListeners(0);

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const path = request.url!.split('?')[0]!;
    const { dialect = DIALECTS[path], model: modelInPath } = findChatDialect(path);
    if (!dialect) return refuse(response, 404, errorBody('Only model requests are served.'));

    const body = await json(request);
    const model = modelInPath ?? (body as { model: string }).model;
    const conversation = dialect.conversation(body);
    const { steps, results } = nextReply(conversation);
    const prompt = conversation.flatMap((entry) => ('user' in entry ? entry.user : [])).join('\n');
    requests.push({ model, prompt, results, body: JSON.stringify(body) });
    signals.emit('request');
    if (model.startsWith(REJECTED_MODEL)) {
      return refuse(response, 404, dialect.modelNotFound(model));
    }

    const last = steps.at(-1);
    if (last?.do === 'fail') {
      for (const next of steps) if (next.do === 'hold') await pass(next.gate);
      // An agent that retries an overloaded model need not wait for minutes.
      if (last.status === 503) response.setHeader('retry-after', '0.01');
      return refuse(response, last.status, errorBody(`Scripted failure ${last.status}.`));
    }

    const isRerouted = model === REROUTED_MODEL;
    if (isRerouted) response.setHeader('openai-model', SUBSTITUTE_MODEL);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const send = (type: string, data?: object) =>
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
    const sendData = (data: string) => response.write(`data: ${data}\n\n`);
    const reply = dialect.openReply(send, isRerouted ? SUBSTITUTE_MODEL : model, sendData);
    const fill = (text: string) =>
      text.replaceAll('{model}', () => model).replaceAll('{result}', () => results.at(-1) ?? '');
    for (const next of steps.flatMap((each) => (each.do === 'together' ? each.calls : each))) {
      if (next.do === 'hold') await pass(next.gate);
      else if (next.do === 'note') reply.text(fill(next.text), false)();
      else if (next.do === 'say') reply.text(fill(next.text).repeat(next.times), true)();
      else if (next.do === 'stop') reply.text(next.text, true)();
      else if (next.do === 'stall') return void reply.text(next.text, true);
      else if (next.do === 'shell')
        reply.call({ ...next, command: next.command.replaceAll('{model}', () => model) });
      else reply.call(next as Call);
    }
    reply.end(last?.do === 'stop' ? last.reason : undefined);
    response.end();
  }

  async function pass(gate: string) {
    signals.emit(`reached ${gate}`);
    if (!released.has(gate)) await once(signals, `released ${gate}`);
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error) => response.destroy(error));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,

    /** The first request that matches, whether it has come already or not. */
    async request(matches: (request: ModelRequest) => boolean = () => true) {
      while (!requests.some(matches)) await once(signals, 'request');
      return requests.find(matches)!;
    },

    /** A step at which the reply stops until `release()`. */
    gate() {
      const gate = randomUUID();
      return {
        step: { do: 'hold', gate } satisfies Step as Step,
        reached: once(signals, `reached ${gate}`),
        release() {
          released.add(gate);
          signals.emit(`released ${gate}`);
        },
      };
    },

    async close() {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

const errorBody = (message: string) => ({ type: 'error', error: { type: 'api_error', message } });

function refuse(response: ServerResponse, status: number, body: object) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
