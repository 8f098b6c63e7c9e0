/** Resolves at the first SIGTERM, SIGINT or SIGHUP. A second SIGTERM or SIGINT ends the process at once. */
export const stopSignal = (): Promise<NodeJS.Signals> =>
  new Promise((resolve) => {
    const stop = (signal: NodeJS.Signals): void => {
      // SIGHUP stays handled: a terminal that closes sends one, and its shell another.
      process.off('SIGTERM', stop).off('SIGINT', stop);
      resolve(signal);
    };
    process.on('SIGTERM', stop).on('SIGINT', stop).on('SIGHUP', stop);
  });
