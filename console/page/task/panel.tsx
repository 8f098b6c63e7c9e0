import type { VNode } from 'preact';
import type { CheckView, TaskView } from '../../../contract/tasks.js';
import type { Place } from '../bridge/place.js';
import { capitalised } from '../format.js';
import { Badge, Hint, Line, Quote, Section } from '../parts.js';
import { Changes, Summary } from './changes.js';
import { CopyBadges } from './copy-badges.js';
import { OFFERS, offersFor } from './offers.js';
import { Request } from './request.js';
import { Output, Result } from './result.js';
import { type Outcome, usePresses } from './use-presses.js';

/** A task with all that a person can do about it. The console and the card both show this. */
export function Panel({ task, place }: { task: TaskView; place: Place }): VNode {
  const { isReady, press, outcome } = usePresses(task, place);
  const { pending_request: request, relative_cwd: folder } = task;
  return (
    <>
      <p class="standing">
        <Badge status={task.status} /> {task.isolated && <CopyBadges task={task} />}{' '}
        {task.undo?.state && <Badge status={task.undo.state} />} {task.runtime} in{' '}
        <Line text={`${task.workdir_alias}${folder && `/${folder}`}`} />
      </p>
      {task.waiting_for && <Hint>It waits for {task.waiting_for}.</Hint>}
      <Troubles task={task} />
      {task.check?.rounds.length ? <Check check={task.check} /> : null}
      <fieldset class="controls-to-tap" disabled={!isReady} aria-label="Actions">
        {request && (
          <Request key={request.request_id} request={request} place={place} press={press} />
        )}
        <div class="buttons">
          {offersFor(task).map((label) => (
            <button
              key={label}
              type="button"
              class={label === 'Apply' ? 'primary' : undefined}
              onClick={() => press(OFFERS[label])}
            >
              {label}
            </button>
          ))}
        </div>
      </fieldset>
      <LastOutcome {...outcome} />
      {task.output === undefined ? (
        <Result task={task} place={place} />
      ) : (
        <Output task={task} place={place} />
      )}
      {task.undo && <Changes task={task} place={place} />}
    </>
  );
}

/** A refusal may quote files, as the lines of a conflict, so it is shown letter for letter. */
const LastOutcome = ({ done, reply, error }: Outcome): VNode => (
  <div class="outcome" role="status">
    {done && <p>{done}</p>}
    {reply && <Summary changes={reply} />}
    {error && (
      <div class="failure">
        <Quote text={capitalised(error)} />
      </div>
    )}
  </div>
);

const Troubles = ({ task }: { task: TaskView }): VNode => (
  <>
    {task.error_code && (
      <Section title="Error" class="error">
        <code>{task.error_code}</code>
        <Quote text={task.error_message ?? ''} />
      </Section>
    )}
    {task.warnings && (
      <Section title="Warnings" class="warning">
        {task.warnings.map(({ message }) => (
          <p>
            <Line text={message} />
          </p>
        ))}
      </Section>
    )}
  </>
);

function Check({ check: { name, passed, rounds, output } }: { check: CheckView }): VNode {
  const verdicts = rounds.map((round) => (round.passed ? 'passed' : 'failed'));
  return (
    <Section title="Check">
      <p>
        <Badge status={passed === undefined ? 'no_verdict' : passed ? 'passed' : 'failed'} />{' '}
        <code>{name}</code> {rounds.length > 1 && `Rounds: ${verdicts.join(', ')}.`}
      </p>
      {output && <Quote text={output} />}
    </Section>
  );
}
