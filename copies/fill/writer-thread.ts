// The program of a thread that `TreeWriter` starts. It answers each batch once that is written.
import { parentPort } from 'node:worker_threads';
import { type Batch, writeBatch } from './write-batch.js';

parentPort?.on('message', (batch: Batch) => {
  writeBatch(batch);
  parentPort?.postMessage(null);
});
