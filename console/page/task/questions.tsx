import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Answer, Question } from '../../../contract/requests.js';
import { Line, Quote } from '../parts.js';

interface Props {
  readonly questions: readonly Question[];
  readonly send: (answers: readonly Answer[]) => void;
}

/** It is no `<form>`, since the frame of a card may not be allowed to submit one. */
export function Questions({ questions, send }: Props): VNode {
  const [answers, setAnswers] = useState<readonly Answer[]>(() =>
    questions.map(({ question_id }) => ({ question_id, selected_option_ids: [] })),
  );
  const isComplete = answers.every(
    ({ selected_option_ids: selected, text }) => selected.length > 0 || text?.trim(),
  );
  return (
    <>
      {questions.map((question, index) => (
        <OneQuestion
          key={question.question_id}
          question={question}
          answer={answers[index] as Answer}
          onChange={(answer) => setAnswers(answers.with(index, answer))}
        />
      ))}
      <div class="buttons">
        <button type="button" class="primary" disabled={!isComplete} onClick={() => send(answers)}>
          Answer
        </button>
      </div>
    </>
  );
}

interface OneProps {
  readonly question: Question;
  readonly answer: Answer;
  readonly onChange: (answer: Answer) => void;
}

function OneQuestion({ question, answer, onChange }: OneProps): VNode {
  const { question_id, multi_select: takesSeveral } = question;
  const selected = answer.selected_option_ids;
  function toggle(id: string): void {
    if (!takesSeveral) return onChange({ question_id, selected_option_ids: [id] });
    const others = selected.filter((each) => each !== id);
    onChange({ ...answer, selected_option_ids: selected.includes(id) ? others : [...others, id] });
  }
  // Where there is one answer, the person's own words take the place of an option.
  const write = (text: string): void =>
    onChange({ question_id, text, selected_option_ids: takesSeveral ? selected : [] });

  return (
    <div class="question">
      <Quote text={question.prompt} />
      {question.options.map(({ option_id: id, label, description, preview }) => (
        <label key={id}>
          <input
            type={takesSeveral ? 'checkbox' : 'radio'}
            name={question_id}
            checked={selected.includes(id)}
            onChange={() => toggle(id)}
          />
          <div>
            <strong>
              <Line text={label} />
            </strong>
            {description && <Line text={`: ${description}`} />}
            {preview && <Quote text={preview} />}
          </div>
        </label>
      ))}
      {question.allow_free_text && (
        <textarea
          aria-label="Your own answer"
          placeholder="In your own words"
          value={answer.text ?? ''}
          onInput={({ currentTarget }) => write(currentTarget.value)}
        />
      )}
    </div>
  );
}
