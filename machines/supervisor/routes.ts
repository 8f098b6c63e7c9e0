import { METHODS, type Method, type MethodName } from '../../contract/methods.js';

/** The same transition for the request of each method that starts work, or of each that does not. */
export const forRequests = <const Transition>(
  { startsWork }: { startsWork: boolean },
  transition: Transition,
): Partial<Record<`request.${MethodName}`, Transition>> =>
  Object.fromEntries(
    Object.entries<Method>(METHODS)
      .filter(([, method]) => Boolean(method.startsWork) === startsWork)
      .map(([name]) => [`request.${name}`, transition]),
  );
