// A small coding agent on the ACP SDK. It asks the scripted endpoint what to do, and keeps its
// sessions in ~/.small. Arguments: the endpoint's URL, and a JSON file of settings.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';

const [url, settingsFile] = process.argv.slice(2);
const settings = {
  protocolVersion: acp.PROTOCOL_VERSION,
  /** `resume`, `load` or `none`. */
  continues: 'load',
  /** `option`, `older` or `none`. */
  listsModels: 'option',
  /** Models that it silently turns into others. */
  swaps: {},
  asks: true,
  hasCategories: true,
  stopsAtDenial: false,
  isLoggedOut: false,
  ...JSON.parse(readFileSync(settingsFile, 'utf8')),
};

const MODELS = ['first-model', 'second-model'];
const OPTIONS = ['allow_always', 'allow_once', 'reject_always', 'reject_once'];
const STOP_REASONS = { length: 'max_tokens', content_filter: 'refusal' };

/** Like some real agents, it does not save a session's model. */
const session = { id: '', cwd: '', messages: [], model: 'default-model', effort: 'low' };
const sessionFile = () => join(dirname(settingsFile), `session-${session.id}`);
let clientCapabilities;
let turn = new AbortController();

const select = (id, category, currentValue, values) => {
  const options = values.map((value) => ({ value, name: value.toUpperCase() }));
  return {
    type: 'select',
    id,
    name: id,
    category: settings.hasCategories ? category : null,
    currentValue,
    options,
  };
};

function describeSession() {
  const models = ['default-model', ...MODELS];
  if (settings.listsModels === 'none') return {};
  if (settings.listsModels === 'older') {
    const availableModels = models.map((modelId) => ({ modelId, name: modelId }));
    return { models: { currentModelId: session.model, availableModels } };
  }
  return {
    configOptions: [
      select('model', 'model', session.model, models),
      select('effort', 'thought_level', session.effort, ['low', 'high']),
    ],
  };
}

function open({ sessionId, cwd }) {
  if (settings.isLoggedOut) throw acp.RequestError.authRequired();
  Object.assign(session, { id: sessionId ?? randomUUID(), cwd });
  if (sessionId) session.messages = JSON.parse(readFileSync(sessionFile(), 'utf8'));
  return { sessionId: session.id, ...describeSession() };
}

const update = (client, fields) =>
  client.notify('session/update', { sessionId: session.id, update: fields });
const say = (client, text) =>
  update(client, { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

async function askModel(signal) {
  const { model, effort: reasoning_effort, messages } = session;
  const body = JSON.stringify({ model, reasoning_effort, messages, tools: [] });
  const response = await fetch(`${url}/chat/completions`, { method: 'POST', body, signal });
  if (response.ok) return response.body.pipeThrough(new TextDecoderStream());
  throw acp.RequestError.internalError({ details: `${response.status} ${await response.text()}` });
}

async function* choicesIn(stream) {
  let rest = '';
  for await (const piece of stream) {
    const events = (rest + piece).split('\n\n');
    rest = events.pop();
    for (const event of events) {
      if (event !== 'data: [DONE]') yield JSON.parse(event.slice('data: '.length)).choices[0];
    }
  }
}

class Denied extends Error {}

/** Reports a call, asks for it, and runs it. */
async function runTool(client, call, run) {
  const toolCall = { toolCallId: randomUUID(), ...call };
  const end = (status, text) =>
    update(client, {
      sessionUpdate: 'tool_call_update',
      toolCallId: toolCall.toolCallId,
      status,
      content: [{ type: 'content', content: { type: 'text', text } }],
    }).then(() => text);
  await update(client, { sessionUpdate: 'tool_call', status: 'pending', ...toolCall });
  if (!settings.asks) return end('completed', await run());

  const options = (call.options ?? OPTIONS).map((kind) => ({ kind, optionId: kind, name: kind }));
  const asking = client.request('session/request_permission', {
    sessionId: session.id,
    toolCall: { toolCallId: toolCall.toolCallId },
    options,
  });
  if (call.later) {
    await setTimeout(50);
    await update(client, {
      sessionUpdate: 'tool_call_update',
      toolCallId: toolCall.toolCallId,
      ...call.later,
    });
  }
  const { outcome } = await asking;
  if (outcome.optionId === 'allow_once') return end('completed', await run());
  throw new Denied(await end('failed', outcome.optionId ?? outcome.outcome));
}

const TOOLS = {
  shell: (client, { command }, signal) =>
    runTool(
      client,
      { title: 'Something harmless', kind: 'execute', rawInput: { command } },
      async () => {
        const child = spawn('sh', ['-c', command], {
          cwd: session.cwd,
          signal,
          stdio: ['ignore', 'pipe', 'ignore'],
        });
        return (await Promise.all([readText(child.stdout), once(child, 'exit')]))[0];
      },
    ),
  write(client, { path, content: newText }) {
    const diff = { type: 'diff', path: resolve(session.cwd, path), newText };
    return runTool(client, { title: 'Write', kind: 'edit', content: [diff] }, () => {
      writeFileSync(diff.path, newText);
      return 'Written.';
    });
  },
  ask(client, { question, options }) {
    const choice = { type: 'string', enum: options.map(({ label }) => label) };
    return TOOLS.form(client, {
      message: question,
      requestedSchema: { properties: { choice }, required: ['choice'] },
    });
  },
  // These let a test speak the protocol itself.
  call: (client, call) => runTool(client, call, () => 'allow_once'),
  form: async (client, form) =>
    JSON.stringify(
      await client.request('elicitation/create', { sessionId: session.id, mode: 'form', ...form }),
    ),
  request: (client, { method, params }) =>
    client
      .request(method, { sessionId: session.id, ...params })
      .then(JSON.stringify, ({ code }) => String(code)),
  capabilities: () => JSON.stringify(clientCapabilities),
  update: (client, fields) => update(client, fields).then(() => 'Sent.'),
};

async function runTurn(client, signal) {
  for (;;) {
    const calls = [];
    for await (const { delta, finish_reason } of choicesIn(await askModel(signal))) {
      if (delta.content) await say(client, delta.content);
      calls.push(...(delta.tool_calls ?? []).map((call) => call.function));
      if (STOP_REASONS[finish_reason]) return STOP_REASONS[finish_reason];
    }
    if (calls.length === 0) return 'end_turn';
    for (const { name, arguments: input } of calls) {
      if (name === 'stop') return JSON.parse(input).reason;
      try {
        const content = await TOOLS[name](client, JSON.parse(input), signal);
        session.messages.push({ role: 'tool', content });
      } catch (error) {
        if (!(error instanceof Denied)) throw error;
        session.messages.push({ role: 'tool', content: error.message });
        if (settings.stopsAtDenial) return 'end_turn';
      }
    }
  }
}

const connection = acp
  .agent({ name: 'small' })
  .onRequest('initialize', ({ params }) => {
    ({ clientCapabilities } = params);
    return {
      protocolVersion: settings.protocolVersion,
      agentCapabilities: {
        loadSession: settings.continues === 'load',
        sessionCapabilities: settings.continues === 'resume' ? { resume: {} } : {},
      },
    };
  })
  .onRequest('session/new', ({ params }) => open(params))
  .onRequest('session/resume', ({ params }) => open(params))
  .onRequest('session/load', async ({ params, client }) => {
    const opened = open(params);
    await say(client, 'This was said in an earlier turn.');
    return opened;
  })
  .onRequest('session/set_config_option', ({ params: { configId, value } }) => {
    session[configId] = settings.swaps[value] ?? value;
    return describeSession();
  })
  .onRequest(
    'session/set_model',
    (params) => params,
    ({ params }) => {
      session.model = params.modelId;
      return {};
    },
  )
  .onRequest('session/prompt', async ({ params: { prompt }, client }) => {
    const content = prompt[0].text;
    if (content.trim().startsWith('/allow-all')) settings.asks = false;
    session.messages.push({ role: 'user', content });
    writeFileSync(sessionFile(), JSON.stringify(session.messages));
    turn = new AbortController();
    try {
      return { stopReason: await runTurn(client, turn.signal) };
    } catch (error) {
      if (turn.signal.aborted) return { stopReason: 'cancelled' };
      throw error;
    }
  })
  .onNotification('session/cancel', () => turn.abort())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));

await connection.closed;
process.exit();
