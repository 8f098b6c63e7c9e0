import { type ComponentChild, type ComponentChildren, Fragment, type VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { harmlessLine, harmlessText } from '../../wire/harmless.js';
import { capitalised, count, inWords } from './format.js';

interface Parent {
  readonly children: ComponentChildren;
}

export const Section = (props: Parent & { title: string; class?: string }): VNode => (
  <section class={props.class} aria-label={props.title}>
    <h2>{props.title}</h2>
    {props.children}
  </section>
);

export const Hint = ({ children }: Parent): VNode => <p class="hint">{children}</p>;

export const Badge = ({ status }: { status: string }): VNode => (
  <span class="badge" data-status={status}>
    {inWords(status)}
  </span>
);

/** Somebody else's words on one line. Invisible characters are escaped, as in a terminal. */
export const Line = ({ text }: { text: string }): VNode => <bdi>{harmlessLine(text)}</bdi>;

/** Somebody else's text, whole, and escaped in the same way. */
export const Quote = ({ text }: { text: string }): VNode =>
  useMemo(() => {
    const blocks = text.match(BLOCK_OF_LINES) ?? [];
    return (
      <pre>
        {blocks.length > 1 ? blocks.map((block) => <Block text={block} />) : harmlessText(text)}
      </pre>
    );
  }, [text]);

const Block = ({ text }: { text: string }): VNode =>
  useMemo(() => <span class="block">{harmlessText(text)}</span>, [text]);

/** A browser takes seconds to lay out or drop megabytes of text, unless it can skip the blocks out of view. */
const BLOCK_OF_LINES = /(?:[^\n]{1,200}\n?|\n){1,500}/gu;

/** A message that is also the terminal's, and so sets commands between backticks. */
export const Message = ({ text }: { text: string }): VNode => (
  <p>
    {capitalised(harmlessText(text))
      .split('`')
      .map((part, index) => (index % 2 ? <code>{part}</code> : part))}
  </p>
);

/** What a reading failed with, if it did. */
export const Failure = ({ error }: { error: string | undefined }): VNode | null =>
  error === undefined ? null : (
    <div class="failure">
      <Message text={error} />
    </div>
  );

/** The beginning of a long text, or the whole of a short one. It cuts no character in two. */
export const beginningOf = (text: string): string =>
  /^(?:[^\n]*\n){30}/.exec(text.slice(0, EXCERPT))?.[0] ??
  text.slice(0, EXCERPT).replace(/[\uD800-\uDBFF]$/, '');

const EXCERPT = 2000;

/** A text that may be long. If only its beginning is shown, a button says so. */
export function Excerpt({ text }: { text: string }): VNode {
  const [isOpen, setOpen] = useState(false);
  const beginning = beginningOf(text);
  return (
    <>
      <Quote text={isOpen ? text : beginning} />
      {beginning !== text && (
        <button type="button" onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : `Show all ${count(text.length)} characters`}
        </button>
      )}
    </>
  );
}

export type Field = readonly [name: string, value: ComponentChild];

/** Leaves out the fields that have no value, and escapes those that are plain text. */
export const Fields = ({ of }: { of: readonly Field[] }): VNode => (
  <dl>
    {of
      .filter(([, value]) => value)
      .map(([name, value]) => (
        <Fragment key={name}>
          <dt>{harmlessLine(name)}</dt>
          <dd>{typeof value === 'string' ? harmlessText(value) : value}</dd>
        </Fragment>
      ))}
  </dl>
);

/** Every value of a payload, whether this page knows its key or not. */
export const fieldsOf = (payload: Readonly<Record<string, unknown>>): Field[] =>
  Object.entries(payload)
    .filter(([, value]) => value != null)
    .map(([key, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value, undefined, 2);
      return [capitalised(inWords(key)), text.includes('\n') ? <Quote text={text} /> : text];
    });
