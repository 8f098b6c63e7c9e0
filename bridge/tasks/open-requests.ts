import type { RequestKind, Resolution } from '../../contract/requests.js';
import type { SessionHost } from '../../runtimes/runtime.js';
import { createId } from './ids.js';
import type { Mask } from './mask.js';
import { fitPayload, type Payload } from './payload.js';
import { maskQuestions, unmaskAnswers } from './questions.js';

export interface OpenRequest {
  readonly id: string;
  readonly kind: RequestKind;
  /** Masked, and within the size limit. */
  readonly payload: Payload;
}

/** Holds a provider's open requests, and hands it the answers. The task machine sets their order. */
export interface OpenRequests extends Pick<SessionHost, 'approve' | 'ask'> {
  get(id: string): OpenRequest;
  answer(id: string, resolution: Resolution): void;
  /** Refuses every open request, and every later one. */
  close(): void;
}

interface Options {
  readonly mask: Mask;
  readonly maxBytes: number;
  readonly onAsked: (request: OpenRequest) => void;
  readonly onWithdrawn: (id: string) => void;
  /** A request was refused without being shown to anybody. */
  readonly onRefused: (kind: RequestKind, reason: 'too_large' | 'too_many') => void;
}

const MAX_OPEN_REQUESTS = 64;
/** These are never shortened, so that a person sees the whole command or path before approving. */
const NEVER_CUT = [
  'command_display',
  'outside_paths',
  'path',
  'file_path',
  'question_id',
  'option_id',
];

export function createOpenRequests(options: Options): OpenRequests {
  const { mask, maxBytes, onAsked, onWithdrawn, onRefused } = options;
  const open = new Map<string, OpenRequest & { settle(resolution?: Resolution): void }>();
  let isClosed = false;

  async function request(
    kind: RequestKind,
    masked: Payload,
    withdrawn: AbortSignal,
  ): Promise<Resolution | undefined> {
    if (isClosed || withdrawn.aborted) return undefined;
    const payload = fitPayload(masked, maxBytes, NEVER_CUT);
    if (!payload || open.size >= MAX_OPEN_REQUESTS) {
      onRefused(kind, payload ? 'too_many' : 'too_large');
      return undefined;
    }
    const id = createId('req');
    return new Promise((resolve) => {
      const withdraw = (): void => {
        onWithdrawn(id);
        settle();
      };
      const settle = (resolution?: Resolution): void => {
        withdrawn.removeEventListener('abort', withdraw);
        open.delete(id);
        resolve(resolution);
      };
      withdrawn.addEventListener('abort', withdraw);
      open.set(id, { id, kind, payload, settle });
      onAsked({ id, kind, payload });
    });
  }

  return {
    async approve(approval, withdrawn) {
      const resolution = await request('approval', mask.approval(approval), withdrawn);
      return resolution && 'decision' in resolution ? resolution : undefined;
    },
    async ask(questions, withdrawn) {
      const resolution = await request(
        'question',
        { questions: maskQuestions(questions, mask) },
        withdrawn,
      );
      return resolution && 'answers' in resolution
        ? unmaskAnswers(resolution.answers, questions, mask)
        : undefined;
    },
    get(id) {
      const found = open.get(id);
      if (!found) throw new Error(`request ${id} is not open`);
      return found;
    },
    answer: (id, resolution) => open.get(id)?.settle(resolution),
    close() {
      isClosed = true;
      for (const each of open.values()) each.settle();
    },
  };
}
