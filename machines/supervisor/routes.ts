import type { MethodName } from '../../contract/methods.js';

/**
 * What each method needs of the supervisor. One that `starts` a child is refused while the Bridge
 * drains. One that `reads`, or `commands` a running task, is answered until the end.
 */
const ROUTES = {
  'task.submit': 'starts',
  'command.run': 'starts',
  'git.hooks': 'starts',
  'runtime.models': 'starts',
  'task.undo': 'starts',
  'change.undo': 'starts',
  'task.apply': 'starts',
  'task.discard': 'starts',
  'task.approval.respond': 'commands',
  'task.question.answer': 'commands',
  'task.message.send': 'commands',
  'task.cancel': 'commands',
  'runtime.list': 'reads',
  'task.get': 'reads',
  'task.events': 'reads',
  'task.result.read': 'reads',
  'task.list': 'reads',
  'task.diff': 'reads',
  'change.list': 'reads',
  'task.copy': 'reads',
  'task.path': 'reads',
  'bridge.workdirs': 'reads',
  'bridge.logins': 'reads',
  'bridge.inspect': 'reads',
} satisfies Record<MethodName, Route>;

type Route = 'starts' | 'commands' | 'reads';

export const startsWork = (method: MethodName): boolean => ROUTES[method] === 'starts';

/** The same transition for the request of each method that has one of these routes. */
export const forRequests = <const Transition>(
  routes: readonly Route[],
  transition: Transition,
): Partial<Record<`request.${MethodName}`, Transition>> =>
  Object.fromEntries(
    Object.entries(ROUTES)
      .filter(([, route]) => routes.includes(route))
      .map(([method]) => [`request.${method}`, transition]),
  );
