import type { Interaction, Provider } from 'oidc-provider';
import pLimit, { type LimitFunction } from 'p-limit';
import type { LoginProblem, Scope } from '../contract/oauth.js';
import { putBounded } from './adapters.js';

/** One link that a client gave to the owner. It takes one answer, in however many tabs it is open. */
export interface Question {
  /** Runs the question's requests one at a time, so that each sees what the one before it did. */
  readonly inTurn: LimitFunction;
  answer?: Answer;
}

export interface Answer {
  /** The tab that gave it. Only that tab is led back to the client. */
  readonly tab: Tab;
  /** Absent after Deny. */
  readonly approvalId: string | undefined;
  /** Where the browser takes the answer, with the code. Absent until the library has made it. */
  redirect?: string;
}

/** One opening of a link. oidc-provider calls it an interaction. */
export interface Tab {
  readonly link: string;
  readonly question: Question;
  /** The form as it was last sent, if it was refused. */
  refused?: { readonly ticked: readonly Scope[]; readonly problem: LoginProblem };
}

/** The open tabs, by the id of their interaction. A link that is opened after its answer asks anew. */
export function trackTabs(provider: Provider): ReadonlyMap<string, Tab> {
  const tabs = new Map<string, Tab>();
  provider.on('interaction.started', ({ oidc }) => {
    const { uid, params } = oidc.entities.Interaction as Interaction;
    const link = JSON.stringify(params);
    const twin = [...tabs.values()].find((tab) => tab.link === link && !tab.question.answer);
    putBounded(tabs, uid, { link, question: twin?.question ?? { inTurn: pLimit(1) } });
  });
  return tabs;
}
