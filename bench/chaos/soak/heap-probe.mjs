// Loaded into the server under test. Only a heap that has just been collected shows a leak.
let sample = 0;
process.on('SIGUSR2', () => {
  globalThis.gc();
  // Finalizers run between the two collections, and free more.
  setTimeout(() => {
    globalThis.gc();
    console.error(JSON.stringify({ event: 'heap', sample: ++sample, ...process.memoryUsage() }));
  }, 100);
});
