import { fromPromise, type PromiseActorLogic } from 'xstate';

/** An actor that calls one port of its machine. Leaving the state that invoked it aborts the signal. */
export const fromStep = <Context, Result>(
  run: (context: Context, signal: AbortSignal) => Result | Promise<Result>,
): PromiseActorLogic<Result, Context> =>
  fromPromise(async ({ input, signal }) => run(input, signal));

interface Step<Name> {
  readonly id: Name;
  readonly src: Name;
  readonly input: <Context>(args: { context: Context }) => Context;
}

/** The `invoke` of a step, less its transitions. The step's name doubles as its id. */
export const step = <Name extends string>(name: Name): Step<Name> => ({
  id: name,
  src: name,
  input: ({ context }) => context,
});

/** A step that cannot fail its machine: done, failed or out of time, it leads to `next`. */
export const attempt = <Name extends string, Limit extends string>(
  name: Name,
  limit: Limit,
  next: string,
): {
  invoke: Step<Name> & Record<'onDone' | 'onError', string>;
  after: Record<Limit, string>;
} => ({
  invoke: { ...step(name), onDone: next, onError: next },
  after: { [limit]: next } as Record<Limit, string>,
});

/** The result of a machine whose step has thrown. */
export const failure = ({ event }: { event: { error: unknown } }) =>
  ({ status: 'failed', error: event.error }) as const;
