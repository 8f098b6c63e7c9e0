import type { Slot } from '../../settings/slots.js';

export const CONNECTIONS = ['tunnel', 'public', 'local'] as const;

/** What each power gives away, in the line that its question shows. */
export const POWERS = {
  write: 'Let the chat change and delete files there, which can plant code that you later run',
  hidden: 'Show dotfiles, which often hold settings. Known secrets such as .env stay hidden',
  git: 'Let it read git history, deleted files included, and with writing commit in your name',
  binary: 'Let it download any visible file, and with writing save attachments from the chat',
  extras:
    'Add move, copy, a list of tasks, diff, undo and private copies, which keep copies of your files',
};

export type Power = keyof typeof POWERS;

export const POWER_NAMES = Object.keys(POWERS) as Power[];

/** All that `serverfs init` asks. An empty text means that there is none. */
export interface Answers extends Readonly<Record<Power, boolean>> {
  readonly folders: readonly Slot[];
  /** The command lines that the chat may run, by name. */
  readonly commands: Readonly<Record<string, string>>;
  readonly agents: readonly string[];
  readonly approvals: 'chat' | 'owner';
  readonly notifyUrl: string;
  readonly connect: (typeof CONNECTIONS)[number];
  readonly port: number;
  readonly publicUrl: string;
  readonly tunnelId: string;
  readonly tunnelKey: string;
  /** Generated, not asked for. It keeps other users of the machine out of the server's port. */
  readonly httpKey: string;
}
