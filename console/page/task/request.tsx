import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Approval, PendingRequest, Question } from '../../../contract/requests.js';
import { harmlessCommand } from '../../../wire/harmless.js';
import type { Place } from '../bridge/place.js';
import { count, localTime } from '../format.js';
import { Badge, Fields, fieldsOf, Line, Section } from '../parts.js';
import type { Offer } from './offers.js';
import { Patch } from './patch.js';
import { Questions } from './questions.js';
import { withPatch } from './with-patch.js';

interface Props {
  readonly request: PendingRequest;
  readonly place: Place;
  readonly press: (offer: Offer) => void;
}

/**
 * Everything that a request holds, with nothing folded away. Its buttons come last, so a chat that
 * clips a long card cuts off Approve before it cuts off any of the request.
 */
export function Request({ request, place, press }: Props): VNode {
  const { kind, request_id, expires_at: expiry } = request;
  // The Bridge has checked a payload against the schema of its kind.
  const payload: Partial<Approval> & { questions?: Question[] } = withPatch(request.payload);
  const { title, command_display: command, file_changes: files, patch, ...others } = payload;
  const { available_decisions, category, questions, truncated, patch_truncated, ...rest } = others;
  const lineCount = command?.trimEnd().split('\n').length ?? 0;
  return (
    <Section title={`Pending ${kind}`} class="warning request">
      {title && (
        <p>
          <Line text={title} />
        </p>
      )}
      {lineCount > 1 && (
        <p>
          <strong>The command has {count(lineCount)} lines.</strong>
        </p>
      )}
      {command !== undefined && <pre class="command">{harmlessCommand(command)}</pre>}
      {files?.map(({ path, kind: change }) => (
        <p>
          {typeof change === 'string' && <Badge status={change} />} <Line text={path} />
        </p>
      ))}
      {typeof patch === 'string' && <Patch text={patch} />}
      <Fields of={[...fieldsOf(rest), ['Expires', expiry && localTime(expiry)]]} />
      {isCut(request) && (
        <p class="failure">
          <strong>This request is too long, and only a part of it is shown.</strong>
        </p>
      )}
      {questions ? (
        <Questions
          questions={questions}
          send={(answers) =>
            press({
              method: 'task.question.answer',
              params: { request_id, answers },
            })
          }
        />
      ) : (
        <Decisions request={request} place={place} press={press} />
      )}
    </Section>
  );
}

/** The Bridge never cuts a command or a path, but it may cut a patch or a tool's arguments. */
const isCut = ({ payload }: PendingRequest): boolean =>
  payload.truncated === true || payload.patch_truncated === true;

function Decisions({ request, place, press }: Props): VNode {
  const [reason, setReason] = useState('');
  const { request_id, owner_only: isOwnersOnly } = request;
  const offered = (request.payload as Approval).available_decisions;
  const wayToOwner = isOwnersOnly ? place.wayToOwner : undefined;
  const decide = (params: object) => () =>
    press({ method: 'task.approval.respond', params: { request_id, ...params } });
  return (
    <>
      {wayToOwner ?? (
        <div class="buttons">
          {offered.includes('approve_once') && (
            <button
              type="button"
              class={isCut(request) ? undefined : 'primary'}
              onClick={decide({ decision: 'approve_once' })}
            >
              {isCut(request) ? 'Approve the unseen part too' : 'Approve'}
            </button>
          )}
          {offered.includes('approve_session') && !isCut(request) && (
            <button type="button" onClick={decide({ decision: 'approve_session' })}>
              Allow for the session
            </button>
          )}
        </div>
      )}
      {offered.includes('deny') && (
        <div class="buttons">
          <input
            type="text"
            aria-label="Reason to deny"
            placeholder="Why not? (optional)"
            maxLength={4096}
            value={reason}
            onInput={({ currentTarget }) => setReason(currentTarget.value)}
          />
          <button type="button" onClick={decide({ decision: 'deny', reason })}>
            Deny
          </button>
        </div>
      )}
    </>
  );
}
