import type { Environment } from '../../contract/environment.js';
import type { Provider } from '../provider.js';

/** How to start an agent that speaks the Agent Client Protocol, and where it departs from it. */
export interface AcpAgent {
  readonly provider: Provider;
  /** The arguments that make its program speak the protocol. */
  readonly args: readonly string[];
  /** Further arguments for a task that chose a model. */
  readonly argsForModel?: (model: string) => readonly string[];
  /** Loads the function that gives each process its added variables, from those it would get otherwise. */
  readonly loadAddedEnv?: () => Promise<(env: Environment) => Environment>;
  /** A mode in which it starts unless told otherwise and does not ask, and the mode that asks. */
  readonly replacedMode?: { readonly from: string; readonly to: string };

  /** The id of a model option that it accepts even when it does not list one. */
  readonly unlistedModelOption?: string;
  /** It swaps models of this form for others, unless they are in its list. */
  readonly swapsUnlistedModels?: RegExp;
  /** Ids that stand for whichever model it picks. */
  readonly modelAliases?: RegExp;
  /** Its makers host these for anyone. With no login it picks one of them, instead of failing. */
  readonly freeModels?: RegExp;
  readonly hasNoEffort?: true;

  /** It sends no tool input, and the title of a shell call is the command. */
  readonly commandIsTitle?: true;
  /** How it asks the user a question: with the protocol's form, or as Qwen Code does. */
  readonly questions?: 'form' | 'permission';
  /** What its token counts cover. Absent if they cannot be added up to a task's total. */
  readonly usage?: 'reply' | 'turn' | 'process';
  /** It mixes its own errors into the agent's message, and tells them apart for a client that asks. */
  readonly announcedNotices?: { readonly capability: string; readonly method: string };
}
