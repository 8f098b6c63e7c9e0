import { followAliases } from '../bridge/tasks/follow-aliases.js';
import { createJournal } from '../bridge/tasks/journal.js';
import { purgeIntervalOf, purgeOldTasks } from '../bridge/tasks/retention.js';
import type { RunningBridge } from '../contract/bridge.js';
import { COMMAND_RUNTIME } from '../contract/commands.js';
import { messageOf, ServerFsError } from '../contract/errors.js';
import { MAX_QUEUED_TASKS } from '../contract/limits.js';
import type { Log } from '../contract/log.js';
import {
  METHODS,
  type Method,
  type MethodName,
  type MethodParams,
  type MethodResult,
} from '../contract/methods.js';
import { parseInput } from '../contract/parse-input.js';
import { adoptOldCopies } from '../copies/adopt.js';
import { removeEmptyCopyDirs } from '../leases/copy-workspace.js';
import type { Request } from '../machines/supervisor/types.js';
import type { Runtimes } from '../runtimes/load-runtimes.js';
import type { BridgeSettings } from '../settings/settings.js';
import { wakeCopies } from './copy-job.js';
import { HANDLERS } from './handlers/index.js';
import { giveTurns, toQueued } from './queue.js';
import { createRecoveryJob } from './recovery-job.js';
import type { Root } from './root.js';
import { openServices, type Services } from './services.js';
import { createStateHistory } from './state-history.js';
import { startSupervisor } from './supervisor.js';
import { createWaits } from './waits.js';

const MAX_DISCOVERIES = 4;

/** Starts the Bridge of a state folder that the caller owns. Calls wait until it has recovered. */
export const startBridge = (
  settings: BridgeSettings,
  runtimes: Runtimes,
  log: Log,
  takeoverPath?: readonly string[],
): RunningBridge => runBridge({ ...openServices(settings, log), runtimes, takeoverPath });

export function runBridge(services: Omit<Services, 'notify'>): RunningBridge {
  const stopping = new AbortController();
  const root = startRoot(services, stopping.signal);
  const calls = new Set<Promise<unknown>>();
  let stopped: Promise<void> | undefined;

  async function stop(): Promise<void> {
    stopping.abort();
    root.spareGuard.close();
    await root.supervisor.stop();
    root.sandboxes.close();
    root.waits.close();
    await Promise.allSettled(calls);
    await root.history.close();
    root.store.close();
  }

  return {
    call(method, params, signal) {
      const call = route(root, method, params, signal).finally(() => calls.delete(call));
      calls.add(call);
      return call;
    },
    stop: () => (stopped ??= stop()),
  };
}

function startRoot(opened: Omit<Services, 'notify'>, stopping: AbortSignal): Root {
  const waits = createWaits();
  const states = createStateHistory(waits.notify, (id, state_path_json) =>
    createJournal(services, id).progress({ state_path_json }),
  );
  const services: Services = {
    ...opened,
    notify: waits.notify,
    sendNotice(task) {
      // The caller that waits for a command is about to hear of its end.
      if (task.runtime !== COMMAND_RUNTIME || !waits.isAwaited(task.task_id))
        opened.sendNotice(task);
    },
  };
  const { settings, store, log } = services;
  followAliases(store, settings.workdirs);
  adoptOldCopies(services);
  removeEmptyCopyDirs(
    settings.stateDir,
    store.copies.all().map(({ copy_id }) => copy_id),
  );
  // Before recovery is planned, so that it gets no task that is about to go.
  purgeOldTasks(services);
  const supervisor = startSupervisor(
    {
      maxTasks: settings.limits.max_active_tasks,
      maxDiscoveries: MAX_DISCOVERIES,
      unsettled: store.tasks.unsettled().map((task) => createRecoveryJob(services, task)),
      maxQueued: MAX_QUEUED_TASKS,
      queue: store.queue.all().map(toQueued),
      ports: {
        handle: (request) => request.reply(handle(root, request)),
        giveTurns: (ids) => giveTurns(root, ids),
        tidy: (isFirst) => wakeCopies(root, purgeOldTasks(services), isFirst),
        childCrashed: (id, error) => log.error('actor_crashed', { id, cause: messageOf(error) }),
        childGone(id, outcome) {
          states.retire(id, outcome);
          waits.notify(id);
        },
      },
    },
    { inspect: states.inspect },
  );
  const root: Root = { ...services, supervisor, waits, states };
  const purging = setInterval(() => supervisor.tidy(), purgeIntervalOf(settings)).unref();
  stopping.addEventListener('abort', () => clearInterval(purging));
  return root;
}

const handle = async <M extends MethodName>(
  root: Root,
  { method, params, signal }: Request<M>,
): Promise<MethodResult<M>> => HANDLERS[method](root, params, signal);

async function route<M extends MethodName>(
  root: Root,
  method: M,
  input: unknown,
  signal: AbortSignal | undefined,
): Promise<MethodResult<M>> {
  const { params: schema, codes }: Method = METHODS[method];
  const params = parseInput(schema, input, codes) as MethodParams<M>;
  try {
    return await root.supervisor.request(method, params, signal);
  } catch (error) {
    if (error instanceof ServerFsError) throw error;
    root.log.error('call_failed', { method, cause: messageOf(error) });
    throw new ServerFsError(
      'BRIDGE_PROTOCOL_ERROR',
      'the Bridge met an unexpected fault, such as a full disk. Its log has the cause.',
      { cause: error },
    );
  }
}
