import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { harmlessText } from '../../../wire/harmless.js';
import { type DiffLine, diffLines } from './diff-lines.js';

export const Patch = ({ text }: { text: string }): VNode =>
  useMemo(() => <pre class="patch">{diffLines(text).map(diffLine)}</pre>, [text]);

/** A carriage return is escaped too, or a change of line endings would look like none. */
const diffLine = ({ text, kind }: DiffLine): VNode => (
  <span class={kind}>{text.split('\n').map(harmlessText).join('\n')}</span>
);
