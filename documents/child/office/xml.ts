import { SaxesParser } from 'saxes';

/** Names have no prefix, so Office's strict and transitional forms read alike. */
export interface Element {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly children: Element[];
  text: string;
}

/** Sees each element once it is whole. One for which it returns true is left out of the tree. */
export type Consume = (element: Element) => boolean;

/** Gives a nameless element that holds the root. */
export async function parseXml(chunks: AsyncIterable<Buffer>, consume?: Consume): Promise<Element> {
  const top = newElement('', {});
  const open = [top];
  const addText = (text: string): void => {
    (open.at(-1) ?? top).text += text;
  };
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => open.push(newElement(name, attributes)));
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => {
    const element = open.pop() ?? top;
    // A `Fallback` repeats the element before it, for older programs.
    if (element.name !== 'Fallback' && !consume?.(element)) open.at(-1)?.children.push(element);
  });
  const decoder = new TextDecoder();
  for await (const chunk of chunks) parser.write(decoder.decode(chunk, { stream: true }));
  parser.close();
  return top;
}

const withoutPrefix = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Of `id` and `r:id`, the second is kept. */
function newElement(name: string, attributes: Record<string, string>): Element {
  for (const key in attributes) attributes[withoutPrefix(key)] = attributes[key] ?? '';
  return { name: withoutPrefix(name), attributes, children: [], text: '' };
}

/** The element at the end of a path of children. */
export const child = (from: Element | undefined, ...path: string[]): Element | undefined =>
  path.reduce((parent, wanted) => parent?.children.find(({ name }) => name === wanted), from);

/** Its `val`, which is where Office keeps most settings. */
export const valueAt = (from: Element | undefined, ...path: string[]): string | undefined =>
  child(from, ...path)?.attributes.val;

/** The outermost elements below `from` that have one of these names. */
export const findAll = (from: Element | undefined, ...names: string[]): Element[] =>
  from?.children.flatMap((each) => (names.includes(each.name) ? each : findAll(each, ...names))) ??
  [];

export const isTrue = (value: string | undefined): boolean => value === '1' || value === 'true';
