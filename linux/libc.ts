import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { promisify } from 'node:util';
import type Koffi from 'koffi';

type Argument = number | bigint | string | NodeJS.TypedArray | null;

/** A C function that throws, as `node:fs` does, an error with a `code` such as `ENOENT`. */
export type SystemCall = (...args: readonly Argument[]) => number;

/**
 * Binds a libc function that returns -1 on failure, from its C prototype.
 * koffi is loaded at the first call, which keeps it out of start-up.
 */
export function systemCall(prototype: string): SystemCall {
  let call: ((...args: readonly Argument[]) => number | bigint) | undefined;
  return (...args) => {
    const { koffi, libc } = load();
    call ??= libc.func(prototype) as NonNullable<typeof call>;
    const result = Number(call(...args));
    if (result !== -1) return result;
    const errno = koffi.errno();
    // `util.getSystemErrorName` knows only libuv's errors, which leave out ECHILD among others.
    const [code = `E${errno}`] = Object.entries(constants.errno).find(([, n]) => n === errno) ?? [];
    throw Object.assign(new Error(`${code}: ${prototype}`), { code });
  };
}

/**
 * Like `systemCall`, but by the call's number where that is known, since musl and older glibc have
 * no function for some of the kernel's calls.
 */
export function numberedCall(
  prototype: string,
  numbers: Partial<Record<NodeJS.Architecture, number>>,
): SystemCall {
  const number = numbers[process.arch];
  if (number === undefined) return systemCall(prototype);
  const syscall = systemCall(prototype.replace(/^.*?\(/, 'long syscall(long number, '));
  return (...args) => syscall(number, ...args);
}

/** As `systemCall`, for one that may block. It runs on another thread, and says if it succeeded. */
export function slowSystemCall(prototype: string): (argument: number) => Promise<boolean> {
  let call: ((argument: number) => Promise<number>) | undefined;
  return async (argument) => {
    call ??= promisify(load().libc.func(prototype).async) as NonNullable<typeof call>;
    return (await call(argument)) !== -1;
  };
}

/** Where `bytes` lie in memory, for a C structure that points to them. */
export const addressOf = (bytes: Uint8Array): bigint => load().koffi.address(bytes);

let loaded: { koffi: typeof Koffi; libc: ReturnType<typeof Koffi.load> } | undefined;

function load(): NonNullable<typeof loaded> {
  if (loaded) return loaded;
  const koffi = createRequire(import.meta.url)('koffi') as typeof Koffi;
  // `null` names the libraries that this process already has, be its libc glibc or musl.
  loaded = { koffi, libc: koffi.load(null) };
  return loaded;
}
