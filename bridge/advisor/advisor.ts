import type {
  ApprovalAdvice,
  ModelAdvice,
  Preflight,
  RoutingAdvice,
} from '../../contract/advice.js';
import type { Catalog } from '../../contract/models.js';
import type { Approval } from '../../contract/requests.js';
import type { Profile, RuntimeName } from '../../contract/runtimes.js';

/** It goes to Jev whole, so only `withoutHostPaths` makes one. */
export interface AdvisedTask {
  readonly runtime: RuntimeName;
  readonly workdir: string;
  readonly path: string;
  readonly profile: Profile;
  readonly prompt: string;
}

export interface SubmissionAdvice {
  readonly preflight: Preflight;
  readonly routing_advice: RoutingAdvice;
}

/** `approval` has had its host paths masked. */
export type ApprovalAdvisor = (
  approval: Approval,
  signal: AbortSignal,
) => Promise<ApprovalAdvice | undefined>;

/**
 * Jev's four advisors. None ever rejects or takes longer than one bounded wait: trouble is the
 * status `unavailable`. `undefined` means that there is no key, and that nothing was sent.
 */
export interface Advisor {
  adviseModel(task: AdvisedTask, catalog: Catalog, signal?: AbortSignal): Promise<ModelAdvice>;
  adviseSubmission(
    task: AdvisedTask,
    isContinuation: boolean,
  ): Promise<SubmissionAdvice | undefined>;
  /** One per task: it remembers that task's completed advice. */
  createApprovalAdvisor(task: AdvisedTask): ApprovalAdvisor;
}
