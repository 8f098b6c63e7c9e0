import type { RunningBridge } from '../../contract/bridge.js';
import type { TakeoverPorts } from '../../machines/takeover-machine.js';

type Attach = () => Promise<RunningBridge | undefined>;

/** Binds the takeover machine's ports, so that a Bridge is stopped even if it arrives too late. */
export function createTakeoverPorts(
  effects: { host: Attach; join: Attach } & Pick<TakeoverPorts, 'reportFailure'>,
): TakeoverPorts {
  let latest: ReturnType<Attach> | undefined;
  let released: Promise<void> = Promise.resolve();
  return {
    host: () => (latest = effects.host()),
    join: () => (latest = effects.join()),
    release() {
      // An attempt that failed has nothing to stop.
      const stopped = latest?.catch(() => undefined).then((bridge) => bridge?.stop());
      latest = undefined;
      released = Promise.allSettled([released]).then(() => stopped);
      // `awaitRelease` passes a failure on, but may be called much later.
      void Promise.allSettled([stopped, released]);
    },
    awaitRelease: () => released,
    reportFailure: effects.reportFailure,
  };
}
