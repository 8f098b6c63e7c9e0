import type { Slot } from '../../settings/slots.js';

export const NONE = 'none';

export const CONNECTIONS = ['tunnel', 'public', 'local'] as const;

/** What may be done in one folder. */
export interface Powers {
  readonly write: boolean;
  readonly hidden: boolean;
  readonly binary: boolean;
  readonly hasAgents: boolean;
  readonly unattended: boolean;
  /** The command lines that the chat may run, by name. */
  readonly commands: Readonly<Record<string, string>>;
}

export type Folder = Slot & Powers;

/** All that `serverfs init` asks. An empty text means that there is none. */
export interface Answers {
  readonly folders: readonly Folder[];
  /** Not asked for: what the settings give to a folder that has no variables of its own. */
  readonly inherited: Powers;
  readonly git: boolean;
  readonly extras: boolean;
  readonly agents: readonly string[];
  /** Whether the chat shows cards, on which a press counts as the owner's. */
  readonly cards: boolean;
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

/** The answers that were given on the command line. A power there is for every folder. */
export interface InitFlags {
  readonly dirs: readonly string[];
  readonly write?: boolean;
  readonly hidden?: boolean;
  readonly binary?: boolean;
  readonly git?: boolean;
  readonly extras?: boolean;
  readonly cards?: boolean;
  readonly unattended?: boolean;
  readonly command?: readonly string[];
  readonly agents?: string;
  readonly approvals?: string;
  readonly notifyUrl?: string;
  readonly connect?: string;
  readonly port?: string;
  readonly publicUrl?: string;
  readonly passwordFile?: string;
  readonly tunnelId?: string;
  readonly tunnelKeyFile?: string;
  readonly envFile?: string;
  readonly yes?: boolean;
  readonly force?: boolean;
}
