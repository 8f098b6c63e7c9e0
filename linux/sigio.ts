// The kernel sends SIGIO for events that Node cannot poll. The signal does not say which it is for.

const listeners = new Set<() => void>();
const callListeners = (): void => listeners.forEach((listener) => listener());

/** The handler is never removed, since a late SIGIO with no handler would end the process. */
export function catchSigio(): void {
  if (!process.listeners('SIGIO').includes(callListeners)) process.on('SIGIO', callListeners);
}

export function onSigio(listener: () => void): void {
  catchSigio();
  listeners.add(listener);
}

export const offSigio = (listener: () => void): void => void listeners.delete(listener);
