// What bubblewrap is told. This file knows no policy: `sandbox/` decides what a program may see.
import { pathBytes } from './names.js';

/** Paths are absolute, and spelled as in `names.ts`. `at` is the path that the program sees. */
export type Mount =
  | { readonly type: 'read' | 'write'; readonly at: string; readonly from: string }
  /** An empty folder in memory. */
  | { readonly type: 'empty'; readonly at: string }
  | { readonly type: 'link'; readonly at: string; readonly to: string }
  /** Shows `lower`, and puts every change in `upper`. It needs bubblewrap 0.10. */
  | {
      readonly type: 'overlay';
      readonly at: string;
      readonly lower: string;
      readonly upper: string;
      /** Without it, the overlay is read-only. */
      readonly work: string | undefined;
    };

export const readOnly = (at: string, from = at): Mount => ({ type: 'read', at, from });
export const writable = (at: string, from = at): Mount => ({ type: 'write', at, from });
export const empty = (at: string): Mount => ({ type: 'empty', at });

export interface Layout {
  /**
   * A sealed program sees only `mounts`, has its own processes, and dies with its parent. Any other
   * sees the whole machine, with `mounts` on top.
   */
  readonly isSealed: boolean;
  /** Root needs none, and without one it can work on other users' files. */
  readonly hasUserNamespace: boolean;
  /** A later mount covers an earlier one. */
  readonly mounts: readonly Mount[];
}

export function bubblewrapArguments({ isSealed, hasUserNamespace, mounts }: Layout): string[] {
  const user = hasUserNamespace ? ['--unshare-user'] : [];
  const mounting = mounts.flatMap(argumentsOf);
  if (!isSealed) return [...user, '--dev-bind', '/', '/', ...mounting];
  const capabilities = process.getuid?.() === 0 ? ROOT_KEEPS : [];
  return [
    user,
    ['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session'],
    ['--cap-drop', 'ALL', ...capabilities.flatMap((name) => ['--cap-add', name])],
    ['--proc', '/proc', '--dev', '/dev'],
    mounting,
    ['--remount-ro', '/'],
  ].flat();
}

/** The form that `--args` reads, in which a name need not be UTF-8. */
export const packArguments = (args: readonly string[]): Buffer =>
  Buffer.concat(args.flatMap((word) => [pathBytes(word), Buffer.of(0)]));

/** Enough to own and change files. The last lets a sandbox inside this one have a root too. */
const ROOT_KEEPS = ['CAP_CHOWN', 'CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_SETFCAP'];

function argumentsOf(mount: Mount): string[] {
  switch (mount.type) {
    case 'read':
      return ['--ro-bind', mount.from, mount.at];
    case 'write':
      return ['--bind', mount.from, mount.at];
    case 'empty':
      return ['--tmpfs', mount.at];
    case 'link':
      return ['--symlink', mount.to, mount.at];
    case 'overlay':
      return mount.work === undefined
        ? ['--overlay-src', mount.lower, '--overlay-src', mount.upper, '--ro-overlay', mount.at]
        : ['--overlay-src', mount.lower, '--overlay', mount.upper, mount.work, mount.at];
  }
}
