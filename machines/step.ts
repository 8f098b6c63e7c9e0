import { fromPromise, type PromiseActorLogic } from 'xstate';

/** An actor that calls one port of its machine. Leaving the state that invoked it aborts the signal. */
export const fromStep = <Context, Result>(
  run: (context: Context, signal: AbortSignal) => Result | Promise<Result>,
): PromiseActorLogic<Result, Context> =>
  fromPromise(async ({ input, signal }) => run(input, signal));

/** The `invoke` of a step, less its transitions. The step's name doubles as its id. */
export const step = <Name extends string>(
  name: Name,
): { id: Name; src: Name; input: <Context>(args: { context: Context }) => Context } => ({
  id: name,
  src: name,
  input: ({ context }) => context,
});
