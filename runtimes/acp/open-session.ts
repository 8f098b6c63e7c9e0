import { z } from 'zod';
import { ServerFsError } from '../../contract/errors.js';
import { describeLogin, effortError, providerError } from '../provider.js';
import type { AcpAgent } from './agent.js';
import type { Connection } from './connection.js';
import type { AcpTask, SessionHandle } from './session-handle.js';
import {
  findOption,
  newSession,
  type SessionState,
  sessionState,
  valuesOf,
} from './session-state.js';

interface OpenSession {
  readonly connection: Connection;
  readonly sessionId: string;
}

const SEE_LIST = 'list_agent_models has the exact ids.';

/** Opens or continues a session, on exactly the task's model and effort. */
export async function openSession(connection: Connection, task: AcpTask): Promise<SessionHandle> {
  await connection.initialize();
  const { sessionId, ...opened } = await open(connection, task);
  const session = { connection, sessionId };
  if (!task.model) assertNoFreeDefault(connection.agent, opened);

  const { replacedMode } = connection.agent;
  if (replacedMode && opened.modes?.currentModeId === replacedMode.from) {
    await connection.request(
      'session/set_mode',
      { sessionId, modeId: replacedMode.to },
      z.unknown(),
    );
  }
  // The efforts on offer depend on the model.
  const state = task.model ? await chooseModel(session, opened, task.model) : opened;
  return { id: sessionId, model: task.model, effort: await chooseEffort(session, state, task) };
}

async function open(
  connection: Connection,
  { cwd, earlier }: AcpTask,
): Promise<z.infer<typeof newSession>> {
  const params = { cwd, mcpServers: [] };
  if (!earlier) return connection.request('session/new', params, newSession);
  const sessionId = earlier.id;
  if (!connection.continuesWith) {
    throw new ServerFsError(
      'AGENT_SESSION_NOT_RESUMABLE',
      `${connection.agent.provider.title} cannot continue a session. Submit a new task, with what it needs to know.`,
    );
  }
  const state = await connection.request(
    connection.continuesWith,
    { ...params, sessionId },
    sessionState,
  );
  return { ...state, sessionId };
}

/** The user's code must not go to a service that nobody chose. */
function assertNoFreeDefault({ provider, freeModels }: AcpAgent, state: SessionState): void {
  const model = findOption(state, 'model')?.currentValue;
  if (model === undefined || !freeModels?.test(model)) return;
  throw providerError(
    provider,
    `it would send this task to ${model}, a free model that its makers host and that it picks when it is not logged in. Nothing was sent. ${describeLogin(provider)} and set a model in its settings, or submit again with model. ${SEE_LIST}`,
  );
}

async function chooseModel(
  session: OpenSession,
  state: SessionState,
  model: string,
): Promise<SessionState> {
  const { connection, sessionId } = session;
  const { provider, unlistedModelOption, swapsUnlistedModels } = connection.agent;
  const listed = findOption(state, 'model');
  const optionId = listed?.id ?? unlistedModelOption;
  // The option comes first, since `session/set_model` may save the model in the user's settings.
  if (optionId !== undefined) {
    const changed = await setOption(session, optionId, model);
    const taken = findOption(changed, 'model')?.currentValue ?? model;
    if (taken === model) return changed;
    throw providerError(provider, `it would run ${taken} in place of ${model}. ${SEE_LIST}`);
  }
  if (!state.models)
    throw providerError(provider, 'it offers no choice of model. Leave model out.');
  if (swapsUnlistedModels?.test(model) && !valuesOf(state.models).includes(model)) {
    throw providerError(provider, `it does not list ${model}, and may run another. ${SEE_LIST}`);
  }
  await connection.request('session/set_model', { sessionId, modelId: model }, z.unknown());
  return state;
}

async function chooseEffort(
  session: OpenSession,
  state: SessionState,
  { effort, earlier }: AcpTask,
): Promise<SessionHandle['effort']> {
  const { provider } = session.connection.agent;
  const option = findOption(state, 'thought_level');
  if (!option) {
    if (effort) throw effortError(provider, effort, []);
    return undefined;
  }
  const offered = valuesOf(option);
  const { id, currentValue } = option;
  const before = earlier?.effort?.chosen === currentValue ? earlier.effort.before : currentValue;
  if (!effort) {
    if (before !== currentValue && offered.includes(before)) await setOption(session, id, before);
    return undefined;
  }

  if (offered.includes(effort)) {
    const taken = findOption(await setOption(session, id, effort), 'thought_level');
    if ((taken?.currentValue ?? effort) === effort) return { chosen: effort, before };
  }
  throw effortError(
    provider,
    effort,
    offered.filter((each) => each !== effort),
  );
}

const setOption = (
  { connection, sessionId }: OpenSession,
  configId: string,
  value: string,
): Promise<SessionState> =>
  connection.request('session/set_config_option', { sessionId, configId, value }, sessionState);
