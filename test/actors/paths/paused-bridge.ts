import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import * as servicesModule from '../../../actors/services.js';
import * as recordInCopy from '../../../copies/record-task.js';
import * as recordTask from '../../../history/record-task.js';
import { copyFolder } from '../../../leases/copy-workspace.js';
import { findWriter } from '../../../leases/folder-lock.js';
import * as processScope from '../../../linux/guard/process-scope.js';
import { DEADLINES } from '../../../machines/deadlines.js';
import { generatePaths, type Model, type Path } from '../../../machines/paths/generate-paths.js';
import { createSteps, describePath, parseEvent } from '../../machines/replay.js';
import { openPuppetBridge, type PuppetOptions } from '../../support/puppet-bridge.js';

const { createProcessScope } = processScope;

export const distinctPaths = (model: Model): Path[] => [
  ...new Map(generatePaths(model).map((path) => [JSON.stringify(path), path])).values(),
];

/** For what sends no event. The simulated clock moves on by 5 ms for each look. */
export const waitUntil = <T>(check: () => T) =>
  vi.waitUntil(check, { interval: 5, timeout: 30_000 });

/** Runs `walk` for each path on a simulated clock. A failure names its path. */
export async function forEachPath(paths: Path[], walk: (path: Path) => Promise<void>) {
  expect(paths).not.toEqual([]);
  for (const path of paths) {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
    try {
      await walk(path);
    } catch (error) {
      throw Object.assign(error as Error, {
        message: `${(error as Error).message}\nPath: ${describePath(path)}`,
      });
    } finally {
      vi.useRealTimers();
      vi.restoreAllMocks();
    }
  }
}

/**
 * The real Bridge, with its real bindings, SQLite and leases. Whatever a machine waits for is paused
 * until a path says how it ends, or lets its deadline pass.
 */
export function openPausedBridge(root: string, options: PuppetOptions = {}) {
  const steps = createSteps();
  const sweeps: Promise<boolean>[] = [];
  vi.spyOn(processScope, 'createProcessScope').mockImplementation((...args) => {
    const scope = createProcessScope(...args);
    return {
      ...scope,
      end() {
        sweeps.push(scope.end());
        return steps.begin('endProcesses');
      },
    };
  });

  const openServices = vi.spyOn(servicesModule, 'openServices');
  const opened = openPuppetBridge(root, { extras: true, ...options });
  const { bridge, store, log } = opened;
  // The checks read the database after the Bridge has stopped.
  const closeStore = vi.spyOn(store, 'close').mockImplementation(() => {});
  const calls: Promise<unknown>[] = [];

  return {
    ...opened,
    services: openServices.mock.results[0]!.value as servicesModule.Services,
    steps,
    isCopyFree: (id: string) => !findWriter(copyFolder(opened.settings.stateDir, id)).rival,
    /** Resolves once the guards that were told to end their processes have done so. */
    swept: () => Promise.all(sweeps),
    /** For a call that may not return before a later event of the path. */
    inBackground: (call: Promise<unknown>) => void calls.push(call.catch((error) => error)),

    /** Makes one event happen. `send` is for those that come from a caller or a provider. */
    async play(event, send: (event) => void = () => {}, delays: Record<string, number> = {}) {
      const { kind, name } = parseEvent(event);
      if (kind === 'after') vi.advanceTimersByTime(delays[name] ?? DEADLINES[name]);
      else if (kind === 'done' || kind === 'error') steps.settle(name, event);
      else if (name === 'shutdown') calls.push(bridge.stop());
      else if (kind === 'sent') send(event);
      await setImmediate();
    },

    /** Checks what must hold after any path. */
    async stopAndCheck({ crashes = 0 } = {}) {
      const stopped = Promise.all([bridge.stop(), ...calls]).then(() => true);
      expect(
        await Promise.race([stopped, setImmediate(false)]),
        'nothing is left to wait for',
      ).toBe(true);
      expect(vi.getTimerCount(), 'no timer is left').toBe(0);
      expect(steps.unaborted(), 'each step that was left behind is aborted').toEqual([]);
      expect(opened.isFree('app'), 'the workdir is free at the end').toBe(true);
      const errors = log.records.filter(({ level }) => level === 'ERROR');
      expect(errors, 'nothing crashed unless it was made to').toHaveLength(crashes);
      closeStore.mockRestore();
      store.close();
    },
  };
}

export type PausedBridge = ReturnType<typeof openPausedBridge>;

/** Pauses each snapshot as the step that `nameOf` gives, and lists the moments asked for. */
export function pauseSnapshots({ steps }: PausedBridge, nameOf: (moment: string) => string) {
  const moments: string[] = [];
  const pause = (moment: string, signal?: AbortSignal) => {
    moments.push(moment);
    return steps.begin(nameOf(moment), signal);
  };
  vi.spyOn(recordInCopy, 'beginInCopy').mockImplementation((...args) => pause('before', args[2]));
  vi.spyOn(recordInCopy, 'endInCopy').mockImplementation((...args) => pause('after', args[2]));
  vi.spyOn(recordTask, 'beginChange').mockImplementation((...args) =>
    pause('before', args[3].signal),
  );
  vi.spyOn(recordTask, 'endChange').mockImplementation((...args) =>
    pause(args[3].isLate ? 'recovered' : 'after', args[3].signal),
  );
  return moments;
}

/** Gives a ready copy a file that no other place has, and a check that it is still there. */
export function leaveWorkIn(cwd: string, copyId: string) {
  const file = join(cwd, 'work');
  writeFileSync(file, 'not applied');
  return ({ store }: Pick<PausedBridge, 'store'>) =>
    expect(
      [store.copies.get(copyId).state, existsSync(file)],
      'a copy that was ready keeps its work',
    ).toEqual(['ready', true]);
}

const ENDING_EVENTS = ['task.completed', 'task.failed', 'task.cancelled', 'task.interrupted'];

export function expectEnded({ store }: PausedBridge, id: string) {
  const events = [...store.events.after(id, 0)];
  const endings = events.filter(({ event_type }) => ENDING_EVENTS.includes(event_type));
  expect(endings, 'the last event is the one ending').toEqual([events.at(-1)]);
  const requests = events.map(({ payload_json }) =>
    store.requests.find(String(payload_json.request_id)),
  );
  expect(
    requests.map((request) => request?.status),
    'no request stays pending',
  ).not.toContain('pending');
}

export const QUESTION = {
  question_id: 'q',
  prompt: '?',
  options: [],
  multi_select: false,
  allow_free_text: true,
};
