import type { VNode } from 'preact';
import type { Approval, PendingRequest, Question } from '../../../contract/requests.js';
import { useLoaded } from '../bridge/use-loaded.js';
import { count, localTime, shortId } from '../format.js';
import { Failure, Fields, fieldsOf, Hint, Line, Quote, Section } from '../parts.js';

/** The Bridge has checked a payload against the schema of its kind. */
type Payload = Partial<Approval> & { questions?: readonly Question[] };

/** Everything that a request holds, with nothing folded away, since a person decides on it. */
export function Request({ request }: { request: PendingRequest }): VNode {
  const { kind, expires_at: expiry } = request;
  const payload = request.payload as Payload;
  const { title, command_display: command, available_decisions, questions, ...rest } = payload;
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
      {command !== undefined && <Quote text={command} />}
      {questions?.map((question) => (
        <OneQuestion key={question.question_id} question={question} />
      ))}
      <Fields of={[...fieldsOf(rest), ['Expires', expiry && localTime(expiry)]]} />
      <Answers request={request} decisions={available_decisions ?? []} />
    </Section>
  );
}

const OneQuestion = ({ question }: { question: Question }): VNode => (
  <div class="question">
    <Quote text={question.prompt} />
    <ul>
      {question.options.map(({ label, description, preview }) => (
        <li>
          <strong>
            <Line text={label} />
          </strong>
          {description && <Line text={`: ${description}`} />}
          {preview && <Quote text={preview} />}
        </li>
      ))}
    </ul>
    {question.multi_select && <Hint>Several options may be chosen.</Hint>}
    {question.allow_free_text && <Hint>It also takes an answer in your own words.</Hint>}
  </div>
);

interface AnswersProps {
  readonly request: PendingRequest;
  readonly decisions: Approval['available_decisions'];
}

/** The lines name the request, so that they can never answer a later one. */
function Answers({ request, decisions }: AnswersProps): VNode {
  const { value: flags, error } = useLoaded<string>('bridge-flags');
  const id = shortId(request.task_id);
  const ids = `${id} --request ${request.request_id}`;
  const isQuestion = request.kind === 'question';
  const actions = [
    decisions.includes('approve_once') && `approve ${ids}`,
    decisions.includes('approve_session') && `approve --session ${ids}`,
    decisions.includes('deny') && `deny ${ids}`,
    isQuestion && `cancel ${id}`,
  ].filter(Boolean);
  return (
    <div class="answers">
      <p>
        {isQuestion
          ? 'Only the chat can answer a question. To end the task instead, run this on the server:'
          : 'To answer, run one of these on the server:'}
      </p>
      <Failure error={error} />
      {flags !== undefined &&
        actions.map((action) => (
          <CommandLine key={action} line={`serverfs tasks ${action} ${flags}`} />
        ))}
    </div>
  );
}

/** It wraps between words, since a break after a hyphen would read as another flag. */
const CommandLine = ({ line }: { line: string }): VNode => (
  <pre>{line.split(/( )/).map((word) => (word === ' ' ? word : <span>{word}</span>))}</pre>
);
