import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { close, fstatSync, openSync, statSync } from 'node:fs';
import { systemCall } from './libc.js';

/** util-linux's programs, by their full paths. `mount` must have the same path in the namespace. */
export interface MountPrograms {
  readonly nsenter: string;
  readonly mount: string;
}

const ioctl = systemCall('int ioctl(int fd, ulong request, void *argument)');
const NS_GET_USERNS = 0xb701;
const TIME_LIMIT_MS = 5000;

/** The mounts of a running sandbox. Node has threads, so it cannot enter their namespace itself. */
export class MountNamespace {
  readonly #programs: MountPrograms;
  readonly #mounts: number;
  /** The user namespace in which we may mount. The program's own may lie inside it. */
  readonly #owner: number;

  /** Throws if the process has ended. */
  constructor(pid: number, programs: MountPrograms) {
    this.#programs = programs;
    this.#mounts = openSync(`/proc/${pid}/ns/mnt`, 'r');
    this.#owner = ioctl(this.#mounts, NS_GET_USERNS, null);
  }

  /** Runs `mount` in there, and says whether it succeeded. */
  async mount(args: readonly string[]): Promise<boolean> {
    const { nsenter, mount } = this.#programs;
    const isOurs = fstatSync(this.#owner).ino === statSync('/proc/self/ns/user').ino;
    const user = isOurs ? [] : ['--user=/proc/self/fd/4', '--preserve-credentials'];
    const words = [...user, '--mount=/proc/self/fd/3', mount, '--no-mtab', '--no-canonicalize'];
    const child = spawn(nsenter, [...words, ...args], {
      env: {},
      stdio: ['ignore', 'ignore', 'ignore', this.#mounts, this.#owner],
      timeout: TIME_LIMIT_MS,
    });
    await once(child, 'exit').catch(() => {});
    return child.exitCode === 0;
  }

  /** The last to close a namespace waits while the kernel takes it apart, so another thread does that. */
  close(): void {
    for (const fd of [this.#mounts, this.#owner]) close(fd, () => {});
  }
}
