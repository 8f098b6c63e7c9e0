import { createInterface } from 'node:readline';
import { PassThrough, Readable } from 'node:stream';
import { AppServer } from '../../../runtimes/codex/app-server.js';

/** An `AppServer` whose other end is the test, for what the real Codex cannot be made to do. */
export function createPeer(requestTimeoutMs = 60_000) {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const process = { stdin, stdout, exited: new Promise<never>(() => {}), terminate() {} };
  stdout.write('A line from a launcher script\n');
  return {
    server: new AppServer(process, { requestTimeoutMs, maxMessageBytes: 2 ** 27 }),
    received: Readable.from(createInterface(stdin)).map((line) => JSON.parse(line)),
    send: (message: object) => stdout.write(`${JSON.stringify(message)}\n`),
  };
}
