#!/usr/bin/env node
// A stand-in for `qodercli`, which needs an account. The real Qoder SDK drives it, and it takes its
// replies from the scripted model endpoint. Its settings are in ~/.qoder/settings.json:
//   model      the default model
//   permissions { allow: [tools to use without asking] }
//   standIn    { loggedOut, models, ignore: [requests to leave unanswered], fail: [requests], tools, version }
// It appends each start's arguments, and each line that it is sent, to ~/.qoder/received.jsonl.
import { exec } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const args = process.argv.slice(2);
if (args.includes('--version')) {
  console.log('1.1.52');
  process.exit(0);
}

const flag = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
const inHome = (name) => join(process.env.HOME, '.qoder', name);
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const record = (entry) => appendFileSync(inHome('received.jsonl'), `${JSON.stringify(entry)}\n`);

const settings = readJson(inHome('settings.json'));
const standIn = settings.standIn ?? {};
const models = standIn.models ?? [
  { value: 'qfmodel', displayName: 'Flash', description: 'Fast.', isEnabled: true, isFree: true },
  {
    value: 'ultimate',
    displayName: 'Ultimate',
    description: 'Thorough.',
    isEnabled: true,
    efforts: ['low', 'high'],
  },
];
const resumed = flag('--resume');
const sessionId = resumed && !args.includes('--fork-session') ? resumed : randomUUID();
const waiting = new Map();
const sessionRules = [];
let hasModelPolicy = false;
const interruption = new AbortController();

const write = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
const emit = (message) => write({ ...message, uuid: randomUUID(), session_id: sessionId });
const fail = (error, more) =>
  emit({
    type: 'result',
    subtype: 'error_during_execution',
    is_error: true,
    errors: [error],
    ...more,
  });

const extraSettings = flag('--settings');
const auth = readJson(process.env.QODER_SDK_AUTH_PAYLOAD_FILE);
record({ args, auth, settings: extraSettings && readJsonArgument(extraSettings) });
if (standIn.loggedOut && auth.type === 'qodercli') {
  fail('Not logged in.', { terminal_reason: 'auth_required' });
  process.exit(41);
}

createInterface({ input: process.stdin })
  .on('close', () => process.exit(0))
  .on('line', (line) => {
    const message = JSON.parse(line);
    record(message);
    if (message.type === 'user') runTurn(message.message).catch((error) => fail(error.message));
    if (message.type === 'control_request') answer(message);
    if (message.type === 'control_response') {
      waiting.get(message.response.request_id)?.(message.response.response);
    }
  });

function readJsonArgument(value) {
  return existsSync(value) ? readJson(value) : JSON.parse(value);
}

function answer({ request_id, request }) {
  const kind = request.subtype ?? request.type;
  hasModelPolicy ||= request.modelPolicyProvider;
  if (standIn.ignore?.includes(kind)) return;
  const response = {
    initialize: { commands: [], agents: [], models: [], account: {}, capabilities: [] },
    get_models: { models },
    interrupt: { still_queued: [] },
  }[kind];
  const outcome =
    response && !standIn.fail?.includes(kind)
      ? { subtype: 'success', response }
      : { subtype: 'error', error: `${kind} failed` };
  write({ type: 'control_response', response: { request_id, ...outcome } });
  if (kind === 'interrupt') interruption.abort();
}

async function runTurn(prompt) {
  const session = resumed ? readJson(inHome(`projects/${resumed}.json`)) : { messages: [] };
  session.model = flag('--model') ?? session.model ?? settings.model ?? 'auto';
  session.messages.push(prompt);
  const tools = standIn.tools ?? flag('--tools').split(',');
  emit({
    type: 'system',
    subtype: 'init',
    protocol_version: '1.4.0',
    qodercli_version: standIn.version,
    model: session.model,
    tools,
  });

  const usage = { input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 0 };
  for (;;) {
    mkdirSync(inHome('projects'), { recursive: true });
    writeFileSync(inHome(`projects/${sessionId}.json`), JSON.stringify(session));
    const content = await askModel(session, usage);
    const calls = content.filter(({ type }) => type === 'tool_use');
    if (calls.length === 0) {
      const result = content.at(-1).text;
      return emit({ type: 'result', subtype: 'success', is_error: false, result, usage });
    }
    const results = await Promise.all(calls.map(useTool));
    const message = {
      role: 'user',
      content: results.map((output, index) => ({
        type: 'tool_result',
        tool_use_id: calls[index].id,
        content: output,
      })),
    };
    session.messages.push(message);
    emit({ type: 'user', parent_tool_use_id: null, message });
  }
}

async function askModel(session, usage) {
  const policy = hasModelPolicy
    ? await askSdk({
        subtype: 'get_model_policy',
        purpose: 'main',
        resolvedModel: session.model,
        models,
      })
    : {};
  if (!policy) throw new Error('The model policy failed.');
  const output_config = { effort: policy.parameters?.reasoningEffort };
  const response = await fetch(`${process.env.QODER_STAND_IN_MODEL_URL}/v1/messages`, {
    method: 'POST',
    body: JSON.stringify({ ...session, model: policy.model ?? session.model, output_config }),
    signal: interruption.signal,
  });
  if (!response.ok) throw new Error((await response.json()).error.message);

  const content = [];
  let unread = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const events = (unread + text).split('\n\n');
    unread = events.pop();
    for (const event of events.map((each) => JSON.parse(each.slice(each.indexOf('{'))))) {
      const { type, message, content_block, delta } = event;
      if (type === 'message_start') {
        usage.input_tokens += message.usage.input_tokens;
        usage.cache_read_input_tokens += message.usage.cache_read_input_tokens;
      }
      if (type === 'message_delta') usage.output_tokens += event.usage.output_tokens;
      if (type === 'content_block_start') content.push(content_block);
      if (type === 'content_block_delta') {
        const filling = delta.partial_json
          ? { input: JSON.parse(delta.partial_json) }
          : { text: delta.text };
        const block = Object.assign(content.at(-1), filling);
        emit({ type: 'assistant', parent_tool_use_id: null, message: { content: [block] } });
      }
    }
  }
  return content;
}

/** Asks about every call that no rule allows, even of a tool that it was told to leave out. */
async function useTool({ id, name, input }) {
  const isAllowed =
    settings.permissions?.allow?.includes(name) ||
    (name === 'Bash' && sessionRules.some((rule) => rule.ruleContent === input.command));
  const permission = isAllowed ? { behavior: 'allow' } : await askPermission(id, name, input);
  if (permission.interrupt) throw new Error('Interrupted.');
  if (permission.behavior !== 'allow') return permission.message;

  for (const update of permission.updatedPermissions ?? []) {
    if (update.destination === 'session') sessionRules.push(...update.rules);
    else writeFileSync(inHome('settings.json'), JSON.stringify({ ...settings, saved: update }));
  }
  return run(name, permission.updatedInput ?? input);
}

function askPermission(tool_use_id, tool_name, input) {
  const rules = [{ toolName: tool_name }];
  const permission_suggestions = [
    { type: 'addRules', behavior: 'allow', destination: 'localSettings', rules },
  ];
  return askSdk({
    subtype: 'can_use_tool',
    tool_name,
    input,
    tool_use_id,
    permission_suggestions,
  });
}

function askSdk(request) {
  const request_id = randomUUID();
  write({ type: 'control_request', request_id, request });
  return new Promise((resolve) => waiting.set(request_id, resolve));
}

function run(tool, input) {
  if (tool === 'Read') return readFileSync(input.file_path, 'utf8');
  if (tool === 'AskUserQuestion') return JSON.stringify(input.answers);
  if (tool === 'Write') {
    writeFileSync(input.file_path, input.content);
    return 'Written.';
  }
  return new Promise((resolve) => {
    exec(input.command, { signal: interruption.signal }, (_, out, err) => resolve(out + err));
  });
}
